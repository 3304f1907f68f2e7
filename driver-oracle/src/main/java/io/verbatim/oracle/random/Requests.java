package io.verbatim.oracle.random;

import io.verbatim.Operation;
import io.verbatim.QueuePairType;
import io.verbatim.oracle.kernel.DataWindow;
import io.verbatim.oracle.kernel.Vendor;
import io.verbatim.oracle.kernel.Vendor.Trait;
import io.verbatim.oracle.random.Ledger.Pair;
import io.verbatim.oracle.random.Ledger.Receive;
import io.verbatim.oracle.random.Ledger.Receives;
import io.verbatim.oracle.random.Ledger.Send;
import io.verbatim.oracle.text.Spelling;
import io.verbatim.oracle.text.Words;
import java.util.List;
import java.util.Set;

/** Writes random requests that a queue accepts. */
final class Requests {
    static final int DATAGRAM_BYTES = 4096;
    private static final int MESSAGE_BYTES = 1 << 30;
    private static final int SMALL_BYTES = 80;
    private static final int ATOMIC_BYTES = 8;
    private static final int SHORT_KEY_BITS = 26;
    private static final int REMOTE_RIGHTS = 7;

    private final Dice dice;
    private final Set<Trait> traits;
    private final List<Operation> operations;
    private final List<Integer> windowKeys;

    /** @param windowKeys the first keys of the scenario's windows */
    Requests(Dice dice, Vendor vendor, List<Integer> windowKeys) {
        this.dice = dice;
        this.traits = vendor.traits();
        this.windowKeys = windowKeys;
        this.operations = vendor.operations().stream().sorted()
                .filter(operation -> !operation.hasImmediate() || !traits.contains(Trait.NO_IMMEDIATES)).toList();
    }

    /** UC has no opcode for a send with invalidate. */
    private List<Operation> operations(QueuePairType type) {
        return operations.stream().filter(type::allows)
                .filter(operation -> type == QueuePairType.RC || operation != Operation.SEND_WITH_INVALIDATE).toList();
    }

    /** An operation of the peer that consumes a receive. */
    Operation arrival(QueuePairType type) {
        return dice.among(
                operations(type).stream().filter(operation -> operation.isSend() || operation.hasImmediate()).toList());
    }

    /** Appends one send request to {@code text}. */
    Send send(Pair pair, boolean mustSignal, StringBuilder text) {
        return send(pair, operation(pair), false, mustSignal, text);
    }

    Operation operation(Pair pair) {
        return dice.among(operations(pair.type));
    }

    /** @param simple gives it one buffer that is not inline, if the operation has any */
    Send send(Pair pair, Operation operation, boolean simple, boolean mustSignal, StringBuilder text) {
        boolean signaled = (mustSignal && !pair.signalAll) || dice.oneIn(2);
        text.append(' ').append(Spelling.of(operation)).append(signaled ? " signaled" : "");
        text.append(dice.maybe(4, "id=" + dice.bits(64)));
        text.append(pair.type == QueuePairType.RC ? dice.maybe(5, "fence") : "");
        text.append(operation.isSend() || operation.hasImmediate() ? dice.maybe(4, "solicited") : "");
        text.append(operands(operation));
        if (pair.type == QueuePairType.UD) {
            text.append(" dest=").append(dice.bits(24)).append(" qkey=").append(dice.bits(32));
        }
        boolean inline = (operation.isSend() || operation.isWrite()) && !simple && dice.oneIn(3);
        boolean real = inline || dice.oneIn(2);
        int count = simple ? 1 : dice.size(0, dice.oneIn(2) ? 1 : pair.sizes.sendBuffers());
        int most = pair.type == QueuePairType.UD ? DATAGRAM_BYTES : MESSAGE_BYTES;
        int length = dice.size(0, inline ? pair.sizes.inlineBytes() : real ? SMALL_BYTES : most);
        if (operation.isAtomic()) {
            count = 1;
            length = ATOMIC_BYTES;
        } else if (count == 0 || operation == Operation.LOCAL_INVALIDATE || operation == Operation.BIND_WINDOW) {
            count = 0;
            length = 0;
        }
        text.append(inline ? " inline" : "").append(buffers(dice.split(length, count, 0), real, Integer.SIZE));
        return new Send(operation, signaled || pair.signalAll, length, real);
    }

    private String operands(Operation operation) {
        String key = " rkey=" + dice.bits(32);
        String remote = " raddr=" + dice.bits(64) + key;
        String aligned = " raddr=" + Words.hex(Words.number(dice.bits(64)) & -ATOMIC_BYTES) + key;
        return switch (operation) {
            case SEND_WITH_IMMEDIATE -> " imm=" + dice.bits(32);
            case SEND_WITH_INVALIDATE, LOCAL_INVALIDATE -> " inv=" + dice.bits(32);
            case WRITE, READ -> remote;
            case WRITE_WITH_IMMEDIATE -> remote + " imm=" + dice.bits(32);
            case COMPARE_AND_SWAP -> aligned + " compare=" + dice.bits(64) + " swap=" + dice.bits(64);
            case FETCH_AND_ADD -> aligned + " add=" + dice.bits(64);
            case BIND_WINDOW -> binding();
            default -> "";
        };
    }

    private String binding() {
        int window = dice.between(0, windowKeys.size() - 1);
        int length = dice.size(1, DataWindow.BYTES);
        return " mw=%d rkey=0x%x addr=%s length=%d access=%d".formatted(window,
                windowKeys.get(window) | dice.between(0, 0xff), inData(length), length,
                dice.between(1, REMOTE_RIGHTS) << 1);
    }

    /** Appends one receive to {@code text}. Its id is also a ticket of a shared queue, which some devices store. */
    Receive receive(Receives queue, StringBuilder text) {
        int id = queue.ids.nextClearBit(dice.between(0, queue.depth - 1));
        id = id < queue.depth ? id : queue.ids.nextClearBit(0);
        int least = traits.contains(Trait.NO_EMPTY_RECEIVE_BUFFER)
                || (queue.shared && traits.contains(Trait.NO_EMPTY_SHARED_BUFFER)) ? 1 : 0;
        int count = dice.size(0, queue.buffers);
        boolean real = dice.oneIn(2);
        int length = count == 0 ? 0 : dice.size(count * least, real ? SMALL_BYTES : MESSAGE_BYTES);
        text.append(" id=").append(queue.shared ? String.valueOf(id) : dice.bits(64));
        text.append(buffers(dice.split(length, count, least), real,
                traits.contains(Trait.SHORT_RECEIVE_KEYS) ? SHORT_KEY_BITS : Integer.SIZE));
        return new Receive(id, length, real);
    }

    private String buffers(int[] lengths, boolean real, int keyBits) {
        StringBuilder text = new StringBuilder();
        for (int length : lengths) {
            text.append(" sge=").append(real ? inData(length) : dice.bits(63)).append(':').append(length).append(':')
                    .append(dice.bits(keyBits));
        }
        return text.toString();
    }

    private String inData(int length) {
        return Words.hex(DataWindow.ADDRESS + dice.between(0, DataWindow.BYTES - Math.max(1, length)));
    }

    /** The words of a path. A flow label of 0 would make the stock drivers draw a random UDP port. */
    String path(boolean ethernet) {
        String global = " dgid=2001:db8::%x tclass=%s flow=%d hops=%s".formatted(dice.between(1, 0xffff), dice.bits(8),
                dice.between(1, 0xfffff), dice.bits(8));
        return " dlid=%d sl=%s path_bits=%s rate=%d%s".formatted(dice.between(1, 0xbfff), dice.bits(ethernet ? 3 : 4),
                dice.bits(7), dice.oneIn(2) ? 0 : dice.between(2, 10), ethernet || dice.oneIn(2) ? global : "");
    }
}
