package io.verbatim.mlx5.layout;

import static io.verbatim.uverbs.layout.BigEndian.ANY_BE64;
import static io.verbatim.uverbs.layout.BigEndian.BE32;
import static io.verbatim.uverbs.layout.BigEndian.BE64;
import static io.verbatim.uverbs.layout.BigEndian.pair;

import java.lang.foreign.MemorySegment;

/**
 * The first segment of every send WQE, big-endian. Source: rdma-core v65, struct mlx5_wqe_ctrl_seg.
 *
 * <pre>
 * 0          1       3        4            7       8           11      12                 16
 * +----------+-------+--------+------------+-------+-----------+-------+------------------+
 * | modifier | index | opcode | queue pair | units | signature | flags | immediate or key |
 * +----------+-------+--------+------------+-------+-----------+-------+------------------+
 * </pre>
 *
 * The first eight bytes, the <em>head</em>, are also what a doorbell carries.
 */
public final class ControlSegment {
    public static final int SIZE = 16;

    public static final int SOLICITED = 0x02;
    public static final int SIGNALED = 0x08;
    /** Waits for earlier changes to memory keys. The request after a bind or an invalidation carries it. */
    public static final int KEY_FENCE = 0x20;
    /** Waits for earlier reads and atomics: the fence of verbs. It shares a field with {@link #KEY_FENCE}. */
    public static final int FENCE = 0x80;

    private static final int FLAGS_OFFSET = 8;
    private static final int IMMEDIATE_OFFSET = 12;
    private static final int MODIFIER_SHIFT = 56;
    private static final int INDEX_SHIFT = 40;
    private static final int OPCODE_SHIFT = 32;
    private static final int QUEUE_PAIR_SHIFT = 8;
    private static final int UNITS_MASK = 0x3f;
    private static final int BYTE_MASK = 0xff;

    private ControlSegment() {
    }

    /** Makes the head of a WQE of {@code size} bytes that starts at block {@code position}. */
    public static long head(int opcode, int modifier, int position, int queuePair, int size) {
        return (long) modifier << MODIFIER_SHIFT | (long) (position & Wqe.COUNTER_MASK) << INDEX_SHIFT
                | (long) opcode << OPCODE_SHIFT | (long) queuePair << QUEUE_PAIR_SHIFT
                | size >>> Integer.numberOfTrailingZeros(Wqe.UNIT_SIZE);
    }

    public static void encode(MemorySegment ring, long at, long head, int flags, int immediate) {
        ring.set(ANY_BE64, at, head);
        ring.set(ANY_BE64, at + FLAGS_OFFSET, pair(flags, immediate));
    }

    public static long head(MemorySegment ring, long at) {
        return ring.get(BE64, at);
    }

    public static int modifier(long head) {
        return (int) (head >>> MODIFIER_SHIFT);
    }

    public static int index(long head) {
        return (int) (head >>> INDEX_SHIFT) & Wqe.COUNTER_MASK;
    }

    public static int opcode(long head) {
        return (int) (head >>> OPCODE_SHIFT) & BYTE_MASK;
    }

    public static int queuePair(long head) {
        return (int) head >>> QUEUE_PAIR_SHIFT;
    }

    /** The whole WQE's size in bytes. */
    public static int size(long head) {
        return ((int) head & UNITS_MASK) * Wqe.UNIT_SIZE;
    }

    public static int flags(MemorySegment ring, long at) {
        return ring.get(BE32, at + FLAGS_OFFSET) & BYTE_MASK;
    }

    public static int immediate(MemorySegment ring, long at) {
        return ring.get(BE32, at + IMMEDIATE_OFFSET);
    }
}
