package io.verbatim.oracle.scenario;

import io.verbatim.Operation;
import io.verbatim.QueuePairState;
import io.verbatim.QueuePairType;
import io.verbatim.oracle.kernel.Watcher;
import io.verbatim.oracle.text.Spelling;
import io.verbatim.oracle.text.Trace;
import io.verbatim.oracle.text.Words;
import io.verbatim.spi.AddressHandleDriver;
import io.verbatim.spi.BufferList;
import io.verbatim.spi.SendWork;
import io.verbatim.spi.linux.Errno;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/**
 * The commands {@code send} and {@code recv}. Drivers get only checked requests, so this refuses what the core would.
 * Unlike the core, it still posts the requests before a refused one, as the stock drivers do: the rings then stay in
 * step for the rest of the scenario.
 */
final class Posting {
    private static final int ATOMIC_BYTES = 8;

    private final Inventory inventory;
    private final Set<Operation> operations;
    private final Trace trace;
    private final Watcher watcher;
    private long requestsSoFar;

    Posting(Inventory inventory, Set<Operation> operations, Trace trace, Watcher watcher) {
        this.inventory = inventory;
        this.operations = operations;
        this.trace = trace;
        this.watcher = watcher;
    }

    void send(Words words) {
        Pair pair = inventory.qps.pick(words);
        AddressHandleDriver destination = pair.kernel.type == QueuePairType.UD ? inventory.ahs.pick(words) : null;
        List<Send> chain = chain(words, request -> new Send(Spelling.operation(request.first()), request,
                ++requestsSoFar, inventory, watcher.memory("data"), destination));
        int valid = (int) chain.stream().takeWhile(send -> isValid(pair, send)).count();
        int count = Math.min(valid, pair.sends.free());
        SendWork[] requests = chain.toArray(SendWork[]::new);
        if (pair.allOrNothing && count < chain.size()) {
            count = 0;
        }
        while (count > 0 && !pair.driver.postSend(requests, count, pair.sends.nextTicket())) {
            count = pair.allOrNothing ? 0 : count - 1;
        }
        for (Send send : chain.subList(0, count)) {
            pair.sends.add(send.id);
            send.posted();
        }
        report(count, valid, chain.size(), !pair.allOrNothing);
    }

    private boolean isValid(Pair pair, Send send) {
        Operation operation = send.operation();
        return pair.driver.state().compareTo(QueuePairState.RTS) >= 0 && operations.contains(operation)
                && pair.kernel.type.allows(operation) && send.bufferCount() <= pair.granted.sendBuffers()
                && send.totalLength() <= (send.inline() ? pair.granted.inlineBytes() : Integer.MAX_VALUE)
                && (!operation.isAtomic() || (send.bufferCount() == 1 && send.length(0) == ATOMIC_BYTES));
    }

    void receive(Words words) {
        if (words.has("srq")) {
            receive(inventory.srqs.pick(words), words);
            return;
        }
        Pair pair = inventory.qps.pick(words);
        if (pair.shared != null) {
            receive(pair.shared, words);
            return;
        }
        List<Buffers> chain = receives(words);
        int valid = pair.driver.state() == QueuePairState.RESET ? 0 : fitting(chain, pair.granted.receiveBuffers());
        int count = Math.min(valid, pair.receives.free());
        if (count > 0) {
            pair.driver.postReceive(chain.toArray(BufferList[]::new), count, pair.receives.nextTicket());
        }
        chain.subList(0, count).forEach(receive -> pair.receives.add(receive.id));
        report(count, valid, chain.size(), true);
    }

    private void receive(SharedQueue queue, Words words) {
        List<Buffers> chain = receives(words);
        int valid = fitting(chain, queue.buffers);
        int count = Math.min(valid, queue.free());
        int[] tickets = chain.subList(0, count).stream().mapToInt(receive -> queue.add(receive.id)).toArray();
        if (count > 0) {
            queue.driver.postReceive(chain.toArray(BufferList[]::new), tickets, count);
        }
        report(count, valid, chain.size(), true);
    }

    private List<Buffers> receives(Words words) {
        return chain(words, request -> new Buffers(request, ++requestsSoFar));
    }

    private static int fitting(List<Buffers> chain, int mostBuffers) {
        return (int) chain.stream().takeWhile(receive -> receive.bufferCount() <= mostBuffers).count();
    }

    private static <T> List<T> chain(Words words, Function<Words, T> parser) {
        List<T> chain = new ArrayList<>();
        do {
            Words request = words.request();
            chain.add(parser.apply(request));
            request.expectEnd();
        } while (!words.isEmpty());
        return chain;
    }

    private void report(int posted, int valid, int asked, boolean namesRequest) {
        watcher.reportChanges();
        if (posted == asked) {
            trace.print("rc 0");
        } else {
            trace.printEvenIfQuiet(
                    "rc " + (posted < valid ? Errno.ENOMEM : Errno.EINVAL) + (namesRequest ? " bad=" + posted : ""));
        }
    }
}
