package io.verbatim.oracle.model;

import io.verbatim.Operation;
import io.verbatim.QueuePairType;
import io.verbatim.oracle.kernel.DataWindow;
import io.verbatim.oracle.random.Dice;
import io.verbatim.oracle.scenario.Moves;
import io.verbatim.oracle.text.Spelling;
import io.verbatim.oracle.text.Words;
import io.verbatim.oracle.text.WorkCompletion;
import io.verbatim.spi.QueueSizes;
import io.verbatim.spi.linux.VerbsCodes;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A chain of requests from one queue pair to its peer, with the receives that it needs. What must come of it, in memory
 * and in completions, is worked out here from the rules of verbs alone.
 */
final class Batch {
    private static final int LONGEST_MESSAGE = 900;
    private static final int SHORT_MESSAGE = 70;
    private static final int ROUTING_HEADER = 40;
    private static final int ATOMIC_BYTES = 8;

    /** One end: the number that the kernel gave it, and what its driver accepts. */
    record End(int number, QueuePairType type, boolean signalAll, QueueSizes sizes) {
    }

    private record Piece(int offset, int length) {
    }

    final List<String> sends = new ArrayList<>();
    final List<String> receives = new ArrayList<>();
    final List<String> sendCompletions = new ArrayList<>();
    final List<String> receiveCompletions = new ArrayList<>();

    private final Dice dice;
    private final End from;
    private final End to;
    private final int key;
    private final MemorySegment data;
    private final MemorySegment expected = Arena.ofAuto().allocate(DataWindow.BYTES, ATOMIC_BYTES);
    private final List<Piece> undefined = new ArrayList<>();
    private int used;

    /** {@code key} names all of {@code data}. */
    Batch(Dice dice, End from, End to, MemorySegment data, int key) {
        this.dice = dice;
        this.from = from;
        this.to = to;
        this.data = data;
        this.key = key;
        expected.copyFrom(data);
    }

    void add(Operation operation, boolean last) {
        add(operation, last, key, 0);
    }

    /** Adds a request that names the peer's memory by {@code remoteKey}; {@code value} is a key to invalidate. */
    void add(Operation operation, boolean signaled, int remoteKey, int value) {
        boolean inline = !fetches(operation) && dice.oneIn(3);
        int most = inline ? from.sizes.inlineBytes() : dice.oneIn(2) ? SHORT_MESSAGE : LONGEST_MESSAGE;
        // Some devices take an empty buffer of a read for a full one, so a read fetches at least a byte.
        int length = operation.isAtomic() ? ATOMIC_BYTES : dice.size(operation == Operation.READ ? 1 : 0, most);
        List<Piece> local = pieces(length, operation.isAtomic() ? 1 : from.sizes.sendBuffers());
        StringBuilder text = new StringBuilder(inline ? " inline" : "").append(buffers(local));
        if (operation.isSend()) {
            text.append(send(operation, local, length, value));
        } else {
            Piece remote = take(length);
            text.append(" raddr=" + address(remote) + " rkey=" + unsigned(remoteKey));
            text.append(operation.isAtomic()
                    ? atomic(operation, local.getFirst(), remote)
                    : move(operation, local, remote));
        }
        add(operation, text.toString(), signaled, fetches(operation) ? " byte_len=" + length : "");
    }

    /** Adds a request whose operands are given, and which touches no memory. */
    void add(Operation operation, String operands, boolean signaled, String moreFields) {
        String id = dice.bits(Long.SIZE);
        boolean asked = signaled || dice.oneIn(2);
        sends.add(Spelling.of(operation) + " id=" + id + (asked ? " signaled" : "") + operands);
        if (asked || from.signalAll) {
            sendCompletions.add("wr_id=" + id + " status=0 qp_num=" + from.number + " opcode="
                    + WorkCompletion.opcode(operation) + moreFields);
        }
    }

    private String send(Operation operation, List<Piece> local, int length, int keyToInvalidate) {
        boolean datagram = to.type == QueuePairType.UD;
        int header = datagram ? ROUTING_HEADER : 0;
        List<Piece> target = pieces(header + length + dice.size(0, SHORT_MESSAGE), to.sizes.receiveBuffers());
        copy(local, target, header);
        int[] headerBytes = offsets(target).limit(header).toArray();
        Arrays.stream(headerBytes).forEach(offset -> undefined.add(new Piece(offset, 1)));
        String fields = " opcode=" + VerbsCodes.IBV_WC_RECV + " byte_len=" + (header + length)
                + (datagram ? " src_qp=" + from.number : "");
        String destination = datagram ? " dest=" + to.number + " qkey=" + Moves.QUEUE_KEY : "";
        if (operation == Operation.SEND_WITH_INVALIDATE) {
            receive(target, fields + " invalidated_rkey=" + unsigned(keyToInvalidate));
            return " inv=" + unsigned(keyToInvalidate);
        }
        String immediate = operation.hasImmediate() ? " imm=" + dice.bits(Integer.SIZE) : "";
        receive(target, fields + immediate);
        return immediate + destination + dice.maybe(4, "solicited");
    }

    private String move(Operation operation, List<Piece> local, Piece remote) {
        if (operation == Operation.READ) {
            copy(List.of(remote), local, 0);
            return dice.maybe(4, "fence");
        }
        copy(local, List.of(remote), 0);
        if (!operation.hasImmediate()) {
            return "";
        }
        String immediate = " imm=" + dice.bits(Integer.SIZE);
        receive(pieces(dice.size(0, SHORT_MESSAGE), to.sizes.receiveBuffers()),
                " opcode=" + VerbsCodes.IBV_WC_RECV_RDMA_WITH_IMM + " byte_len=" + remote.length + immediate);
        return immediate;
    }

    private String atomic(Operation operation, Piece result, Piece target) {
        long old = expected.get(ValueLayout.JAVA_LONG, target.offset);
        long operand = Words.number(dice.bits(Long.SIZE));
        expected.set(ValueLayout.JAVA_LONG, result.offset, old);
        if (operation == Operation.FETCH_AND_ADD) {
            expected.set(ValueLayout.JAVA_LONG, target.offset, old + operand);
            return " add=" + Words.hex(operand);
        }
        boolean matches = dice.oneIn(2);
        expected.set(ValueLayout.JAVA_LONG, target.offset, matches ? operand : old);
        return " compare=" + Words.hex(matches ? old : ~old) + " swap=" + Words.hex(operand);
    }

    private void receive(List<Piece> target, String fields) {
        String id = dice.bits(Long.SIZE);
        receives.add("id=" + id + buffers(target));
        receiveCompletions.add("wr_id=" + id + " status=0 qp_num=" + to.number + fields);
    }

    /** Throws unless the whole region is as it must be. */
    void checkMemory() {
        undefined.forEach(piece -> MemorySegment.copy(data, piece.offset, expected, piece.offset, piece.length));
        long at = data.mismatch(expected);
        if (at >= 0) {
            throw new IllegalStateException("The byte at %s is 0x%02x, not 0x%02x, after: send %s".formatted(
                    Words.hex(DataWindow.ADDRESS + at), data.get(ValueLayout.JAVA_BYTE, at),
                    expected.get(ValueLayout.JAVA_BYTE, at), String.join(" | ", sends)));
        }
    }

    private void copy(List<Piece> source, List<Piece> target, int skipped) {
        int[] sources = offsets(source).toArray();
        int[] targets = offsets(target).skip(skipped).toArray();
        for (int i = 0; i < sources.length; i++) {
            expected.set(ValueLayout.JAVA_BYTE, targets[i], expected.get(ValueLayout.JAVA_BYTE, sources[i]));
        }
    }

    /** Fresh buffers, none of them empty, that hold {@code length} bytes together. */
    private List<Piece> pieces(int length, int mostBuffers) {
        int count = Math.min(length, dice.size(1, mostBuffers));
        return Arrays.stream(dice.split(length, count, 1)).mapToObj(this::take).toList();
    }

    /** Aligned, with random contents, and with a gap before it in which an overrun shows. */
    private Piece take(int length) {
        Piece piece = new Piece(used + ATOMIC_BYTES, length);
        used = piece.offset + Math.ceilDiv(length, ATOMIC_BYTES) * ATOMIC_BYTES;
        offsets(List.of(piece)).forEach(at -> data.set(ValueLayout.JAVA_BYTE, at, (byte) dice.between(0, 0xff)));
        MemorySegment.copy(data, piece.offset, expected, piece.offset, length);
        return piece;
    }

    private String buffers(List<Piece> pieces) {
        return pieces.stream().map(piece -> " sge=" + address(piece) + ":" + piece.length + ":" + unsigned(key))
                .collect(Collectors.joining());
    }

    private static IntStream offsets(List<Piece> pieces) {
        return pieces.stream().flatMapToInt(piece -> IntStream.range(piece.offset, piece.offset + piece.length));
    }

    private static boolean fetches(Operation operation) {
        return operation == Operation.READ || operation.isAtomic();
    }

    private static String address(Piece piece) {
        return Words.hex(DataWindow.ADDRESS + piece.offset);
    }

    static String unsigned(int value) {
        return Words.hex(Integer.toUnsignedLong(value));
    }
}
