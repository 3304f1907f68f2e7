package io.verbatim.mlx5.layout;

import static io.verbatim.uverbs.layout.BigEndian.BE32;

import java.lang.foreign.MemorySegment;

/**
 * A payload inside the WQE, in place of data segments. Source: rdma-core v65, struct mlx5_wqe_inl_data_seg.
 *
 * <pre>
 * 0                      4
 * +---+------------------+---------+--------------------------------------+
 * | 1 | length (31 bits) | payload | stale bytes, up to a multiple of 16  |
 * +---+------------------+---------+--------------------------------------+
 * </pre>
 */
public final class InlineSegment {
    public static final int HEADER_SIZE = 4;

    private static final int INLINE = 0x8000_0000;

    private InlineSegment() {
    }

    /** The bytes that a payload takes, with its header and padding. An empty payload has no segment. */
    public static int size(int length) {
        return length == 0 ? 0 : (HEADER_SIZE + length + Wqe.UNIT_SIZE - 1) & -Wqe.UNIT_SIZE;
    }

    public static void encodeHeader(MemorySegment ring, long at, int length) {
        ring.set(BE32, at, INLINE | length);
    }

    public static boolean isAt(MemorySegment ring, long at) {
        return (ring.get(BE32, at) & INLINE) != 0;
    }

    public static int length(MemorySegment ring, long at) {
        return ring.get(BE32, at) & ~INLINE;
    }
}
