package io.verbatim.mlx4.layout;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.verbatim.Gid;
import io.verbatim.Operation;
import io.verbatim.uverbs.layout.RemoteAddressSegment;
import io.verbatim.uverbs.layout.ScatterList;
import io.verbatim.uverbs.layout.Syndrome;
import java.lang.foreign.MemorySegment;
import java.util.HexFormat;
import java.util.StringJoiner;

/** Puts WQEs and CQEs into words, for the driver's trace and the model's reports. It accepts any bytes. */
public final class Decoded {
    private static final int OPERANDS_OFFSET = ControlSegment.SIZE + RemoteAddressSegment.SIZE;

    private Decoded() {
    }

    public static String sendWqe(MemorySegment ring, long start, boolean datagram) {
        int opcode = ControlSegment.opcode(ControlSegment.ownerWord(ring, start));
        int size = ControlSegment.size(ring, start);
        StringJoiner text = new StringJoiner(" ").add(Wqe.name(opcode)).add("size=" + size);
        int flags = ControlSegment.flags(ring, start);
        addIf(text, (flags & ControlSegment.SIGNALED) != 0, "signaled");
        addIf(text, (flags & ControlSegment.SOLICITED) != 0, "solicited");
        addIf(text, ControlSegment.isFenced(ring, start), "fence");
        addIf(text, (flags & ControlSegment.STRONG_ORDER) != 0, "strongOrder");
        Operation operation = Wqe.operation(opcode);
        if (operation != null) {
            addHeader(text, ring, start, operation, datagram);
            addPayload(text, ring, start + Wqe.headerSize(operation, datagram),
                    Math.min(start + size, ring.byteSize()));
        }
        return text.toString();
    }

    public static String cqe(MemorySegment ring, long at) {
        long tail = Cqe.tail(ring, at);
        int opcode = Cqe.opcode(tail);
        String common = "%s qp=%#x index=%d".formatted(Cqe.isSend(tail) ? "send" : "receive", Cqe.queuePair(ring, at),
                Cqe.index(tail));
        if (opcode == Cqe.ERROR) {
            return "ERROR %s syndrome=%#x (%s) vendorSyndrome=%#x".formatted(common, Cqe.syndrome(tail),
                    Syndrome.status(Cqe.syndrome(tail)), Cqe.vendorSyndrome(tail));
        }
        String fields = common + " bytes=" + Integer.toUnsignedString(Cqe.byteCount(ring, at));
        if (Cqe.isSend(tail)) {
            return Wqe.name(opcode) + " " + fields;
        }
        int value = Cqe.immediate(ring, at);
        return switch (opcode) {
            case Cqe.RECEIVED -> "RECEIVED " + fields;
            case Cqe.RECEIVED_WRITE -> "RECEIVED_WRITE %s immediate=%#x".formatted(fields, value);
            case Cqe.RECEIVED_WITH_IMMEDIATE -> "RECEIVED_WITH_IMMEDIATE %s immediate=%#x".formatted(fields, value);
            case Cqe.RECEIVED_WITH_INVALIDATE -> "RECEIVED_WITH_INVALIDATE %s key=%#x".formatted(fields, value);
            default -> "opcode(%#x) %s".formatted(opcode, fields);
        };
    }

    private static void addIf(StringJoiner text, boolean set, String name) {
        if (set) {
            text.add(name);
        }
    }

    private static void addHeader(StringJoiner text, MemorySegment ring, long start, Operation operation,
            boolean datagram) {
        long at = start + ControlSegment.SIZE;
        if (operation.hasImmediate() || operation == Operation.SEND_WITH_INVALIDATE) {
            text.add("%s=%#x".formatted(operation.hasImmediate() ? "immediate" : "key",
                    ControlSegment.immediate(ring, start)));
        }
        if (operation == Operation.LOCAL_INVALIDATE) {
            text.add("key=%#x".formatted(WindowSegment.key(ring, at)));
        } else if (operation == Operation.BIND_WINDOW) {
            text.add("key=%#x lkey=%#x address=%#x length=%d rights=%#x".formatted(WindowSegment.key(ring, at),
                    WindowSegment.regionKey(ring, at), WindowSegment.address(ring, at), WindowSegment.length(ring, at),
                    WindowSegment.rights(ring, at)));
        } else if (!operation.isSend()) {
            text.add("remote=%#x rkey=%#x".formatted(RemoteAddressSegment.address(ring, at),
                    RemoteAddressSegment.key(ring, at)));
            if (operation.isAtomic()) {
                text.add(operands(ring, start + OPERANDS_OFFSET, operation));
            }
        } else if (datagram) {
            text.add("destination=%#x qkey=%#x port=%d lid=%#x".formatted(DatagramSegment.queuePair(ring, at),
                    DatagramSegment.queueKey(ring, at), DatagramSegment.port(ring, at), DatagramSegment.lid(ring, at)));
            addIf(text, DatagramSegment.isGlobal(ring, at),
                    "gid=" + Gid.of(DatagramSegment.gidHigh(ring, at), DatagramSegment.gidLow(ring, at)));
        }
    }

    private static String operands(MemorySegment ring, long at, Operation operation) {
        long first = AtomicSegment.swapOrAdd(ring, at);
        long second = AtomicSegment.compareOrBoundaries(ring, at);
        return switch (operation) {
            case FETCH_AND_ADD -> "add=%#x".formatted(first);
            case MASKED_FETCH_AND_ADD -> "add=%#x boundaries=%#x".formatted(first, second);
            case COMPARE_AND_SWAP -> "swap=%#x compare=%#x".formatted(first, second);
            default -> "swap=%#x compare=%#x swapMask=%#x compareMask=%#x".formatted(first, second,
                    AtomicSegment.swapMask(ring, at), AtomicSegment.compareMask(ring, at));
        };
    }

    private static void addPayload(StringJoiner text, MemorySegment ring, long from, long end) {
        long at = from;
        while (at < end) {
            if (Stamp.isAt(ring, at)) {
                text.add("stamp");
                return;
            }
            if (InlineSegment.isAt(ring, at)) {
                int length = InlineSegment.length(ring, at);
                long data = at + InlineSegment.HEADER_SIZE;
                byte[] bytes = ring.asSlice(data, Math.min(length, end - data)).toArray(JAVA_BYTE);
                text.add("inline=%d:%s".formatted(length, HexFormat.of().formatHex(bytes)));
                at += InlineSegment.size(length);
            } else {
                text.add(ScatterList.describeEntry(ring, at));
                at += DataSegment.SIZE;
            }
        }
    }
}
