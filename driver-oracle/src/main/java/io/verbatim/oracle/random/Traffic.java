package io.verbatim.oracle.random;

import io.verbatim.Operation;
import io.verbatim.QueuePairType;
import io.verbatim.oracle.kernel.Vendor.Trait;
import io.verbatim.oracle.random.Ledger.Completions;
import io.verbatim.oracle.random.Ledger.Pair;
import io.verbatim.oracle.random.Ledger.Pending;
import io.verbatim.oracle.random.Ledger.Receive;
import io.verbatim.oracle.random.Ledger.Receives;
import io.verbatim.oracle.random.Ledger.Send;
import io.verbatim.oracle.text.Spelling;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;

/** Posts, completes and polls on existing queues, as an application and its adapter might. */
final class Traffic {
    private static final int LONGEST_CHAIN = 12;
    private static final int LONGEST_STREAK = 24;
    private static final int MOST_POLLED = 256;
    private static final int COUNTER_RANGE = 1 << 16;
    /** About ten of 200 scenarios then pass the counters' range, which takes most of their time. */
    private static final int LAPS_PER_LONG_ONE = 150;
    /** The failures that every device can report. */
    private static final List<String> SEND_FAILURES = List.of("loc_len", "loc_qp_op", "loc_prot", "mw_bind", "bad_resp",
            "rem_inv_req", "rem_access", "rem_op", "retry_exc", "rnr_retry_exc");
    private static final List<String> RECEIVE_FAILURES = List.of("loc_len", "loc_qp_op", "loc_prot", "loc_access");

    private final Dice dice;
    private final Stage stage;
    private final Requests requests;
    private final boolean coalesces;
    private final boolean hidesEntries;
    private final int addressHandles;

    Traffic(Dice dice, Stage stage, Requests requests, Set<Trait> traits, int addressHandles) {
        this.dice = dice;
        this.stage = stage;
        this.requests = requests;
        coalesces = traits.contains(Trait.COALESCES);
        hidesEntries = traits.contains(Trait.POINTERS_IN_ENTRIES);
        this.addressHandles = addressHandles;
    }

    void send(Pair pair) {
        int room = pair.sizes.sendDepth() - pair.sendsInUse;
        if (room > 0) {
            send(pair, dice.oneIn(2) ? 1 : dice.size(1, Math.min(room, LONGEST_CHAIN)), false);
        }
    }

    /** Posts and completes a chain whose requests are mostly alike, for which drivers have paths of their own. */
    void streak(Pair pair) {
        int room = pair.sizes.sendDepth() - pair.sendsInUse;
        if (room > 0) {
            Operation usual =
                    pair.type != QueuePairType.UD && dice.oneIn(2) ? Operation.WRITE : requests.operation(pair);
            send(pair, dice.between(1, Math.min(room, LONGEST_STREAK)), (last, text) -> dice.oneIn(8)
                    ? requests.send(pair, last, text)
                    : requests.send(pair, usual, true, true, text));
        }
        boolean more = true;
        while (more) {
            more = complete(pair);
        }
    }

    private void send(Pair pair, int count, boolean mustSignal) {
        send(pair, count, (last, text) -> requests.send(pair, mustSignal || last, text));
    }

    /** @param request appends a request's words, and is told whether that one fills the queue */
    private void send(Pair pair, int count, BiFunction<Boolean, StringBuilder, Send> request) {
        StringBuilder text = new StringBuilder(sendCommand(pair));
        for (int i = 0; i < count; i++) {
            // A queue full of unsignalled requests could never drain.
            boolean last = ++pair.sendsInUse == pair.sizes.sendDepth();
            pair.waiting.add(request.apply(last, text.append(i > 0 ? " |" : "")));
        }
        stage.run(text.toString());
        if (pair.failed) {
            flush(pair);
        }
    }

    private String sendCommand(Pair pair) {
        return "send " + pair.selector()
                + (pair.type == QueuePairType.UD ? " ah=" + dice.between(0, addressHandles - 1) : "");
    }

    void receive(Pair pair) {
        Receives queue = pair.receives;
        if (queue.inUse == queue.depth) {
            return;
        }
        StringBuilder text = new StringBuilder("recv " + queue.selector);
        for (int i = 0, count = dice.size(1, Math.min(queue.depth - queue.inUse, LONGEST_CHAIN)); i < count; i++) {
            Receive receive = requests.receive(queue, text.append(i > 0 ? " |" : ""));
            queue.waiting.add(receive);
            queue.ids.set(receive.id());
            queue.inUse++;
        }
        stage.run(text.toString());
        if (pair.failed) {
            flush(pair);
        }
    }

    /** Completes the next signalled send, if there is one. */
    boolean complete(Pair pair) {
        List<Pending> reported = new ArrayList<>();
        Send last = null;
        int count = 0;
        makeRoom(pair.sendCompletions);
        while (pair.waiting.stream().anyMatch(Send::signaled) && (last == null || (coalesces && dice.oneIn(2)))) {
            int retired = 0;
            do {
                last = pair.waiting.remove();
                retired++;
            } while (!last.signaled());
            reported.add(new Pending(pair, retired, null));
            count += retired;
        }
        if (last == null) {
            return false;
        }
        boolean fetches = last.operation() == Operation.READ || last.operation().isAtomic();
        pair.sendCompletions.pending().addAll(reported);
        writeEntry("complete " + pair.selector() + " count=" + count + " op=" + Spelling.of(last.operation())
                + (fetches ? " bytes=" + last.length() + scatter(last.real() && pair.signalAll, last.length()) : ""));
        return true;
    }

    void deliver(Pair pair) {
        if (pair.failed || pair.receives.waiting.isEmpty()) {
            return;
        }
        Receive receive = consume(pair);
        Operation operation = requests.arrival(pair.type);
        boolean datagram = pair.type == QueuePairType.UD;
        int bytes = dice.size(0, datagram ? Math.min(receive.length(), Requests.DATAGRAM_BYTES) : receive.length());
        String source = " src=" + dice.bits(24) + " slid=" + dice.bits(16) + " sl=" + dice.bits(3) + " path_bits="
                + dice.bits(7) + dice.maybe(2, "grh");
        writeEntry("deliver " + pair.selector() + " op=" + Spelling.of(operation) + " bytes=" + bytes
                + (operation.hasImmediate() ? " imm=" + dice.bits(32) : "")
                + (operation == Operation.SEND_WITH_INVALIDATE ? " inv=" + dice.bits(32) : "")
                + (datagram ? source : scatter(receive.real() && operation.isSend(), bytes)));
    }

    /** The stand-in kernel writes an entry, not the driver, so leaving it out of the trace hides nothing of either. */
    private void writeEntry(String command) {
        stage.run(hidesEntries ? "quiet " + command : command);
    }

    private String scatter(boolean possible, int bytes) {
        return possible && bytes > 0 && !dice.oneIn(4) ? " scatter" : "";
    }

    private Receive consume(Pair pair) {
        makeRoom(pair.receiveCompletions);
        Receive receive = pair.receives.waiting.remove();
        pair.receiveCompletions.pending().add(new Pending(pair, 0, receive));
        return receive;
    }

    /** Fails a send or a receive, or else moves to the error state; then flushes the rest. */
    void fail(Pair pair) {
        String code = " vendor_err=" + dice.bits(8);
        if (!pair.waiting.isEmpty() && pair.type == QueuePairType.RC && dice.oneIn(2)) {
            int count = 1;
            Send send = pair.waiting.remove();
            for (; !send.signaled() && !pair.waiting.isEmpty() && dice.oneIn(2); count++) {
                send = pair.waiting.remove();
            }
            failSend(pair, send, count, dice.among(SEND_FAILURES) + code);
        } else if (!pair.receives.waiting.isEmpty() && dice.oneIn(2)) {
            consume(pair);
            writeEntry("deliver " + pair.selector() + " status=" + dice.among(RECEIVE_FAILURES) + code);
        } else {
            stage.run("state " + pair.selector() + " err");
        }
        pair.failed = true;
        flush(pair);
    }

    private void failSend(Pair pair, Send send, int count, String status) {
        makeRoom(pair.sendCompletions);
        pair.sendCompletions.pending().add(new Pending(pair, count, null));
        writeEntry("complete " + pair.selector() + " count=" + count + " op=" + Spelling.of(send.operation())
                + " status=" + status);
    }

    private void flush(Pair pair) {
        while (!pair.waiting.isEmpty()) {
            failSend(pair, pair.waiting.remove(), 1, "flush");
        }
        while (!pair.receives.shared && !pair.receives.waiting.isEmpty()) {
            consume(pair);
            writeEntry("deliver " + pair.selector() + " status=flush");
        }
    }

    void poll(Completions queue) {
        int most = dice.oneIn(2) ? dice.between(1, 3) : dice.size(1, MOST_POLLED);
        stage.run("poll cq=" + queue.id() + " max=" + most);
        for (int i = 0; i < most && !queue.pending().isEmpty(); i++) {
            queue.pending().remove().release();
        }
    }

    private void makeRoom(Completions queue) {
        while (queue.pending().size() >= queue.depth()) {
            poll(queue);
        }
    }

    void pollAll(Completions queue) {
        while (!queue.pending().isEmpty()) {
            poll(queue);
        }
    }

    /** Repeats one send quietly, far enough to wrap the rings and now and then the 16-bit counters. */
    void lapSends(Pair pair) {
        if (!pair.waiting.isEmpty() && !pair.waiting.getLast().signaled()) {
            send(pair, 1, true);
        }
        while (complete(pair)) {
            poll(pair.sendCompletions);
        }
        pollAll(pair.sendCompletions);
        StringBuilder text = new StringBuilder(sendCommand(pair));
        Send send = requests.send(pair, true, text);
        lap(text + " ; complete " + pair.selector() + " op=" + Spelling.of(send.operation()) + " bytes="
                + send.length(), pair.sendCompletions);
        stage.run("dump qp" + pair.id + ".sq");
    }

    void lapReceives(Pair pair) {
        while (!pair.receives.waiting.isEmpty()) {
            deliver(pair);
        }
        pollAll(pair.receiveCompletions);
        if (pair.receives.inUse < pair.receives.depth) {
            StringBuilder text = new StringBuilder("recv " + pair.receives.selector);
            requests.receive(pair.receives, text);
            lap(text + " ; deliver " + pair.selector(), pair.receiveCompletions);
            stage.run("dump " + pair.receives.selector.replace("=", "") + (pair.receives.shared ? ".ring" : ".rq"));
        }
    }

    private void lap(String commands, Completions queue) {
        int times = dice.oneIn(LAPS_PER_LONG_ONE) ? COUNTER_RANGE - dice.between(0, 20) : dice.between(1, 300);
        stage.run("quiet repeat " + times + " " + commands + " ; poll cq=" + queue.id());
    }
}
