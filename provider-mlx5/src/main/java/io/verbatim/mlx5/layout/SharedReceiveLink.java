package io.verbatim.mlx5.layout;

import static io.verbatim.mlx5.layout.BigEndian.BE16;

import java.lang.foreign.MemorySegment;

/**
 * The first segment of a shared receive queue's WQE, before its scatter entries. Such WQEs complete in any order, so
 * they form a linked list and not a ring. Source: rdma-core v65, struct mlx5_wqe_srq_next_seg.
 *
 * <pre>
 * 0          2            4           5          16
 * +----------+------------+-----------+----------+
 * | reserved | next index | signature | reserved |
 * +----------+------------+-----------+----------+
 * </pre>
 */
public final class SharedReceiveLink {
    public static final int SIZE = 16;

    private static final int NEXT_OFFSET = 2;

    private SharedReceiveLink() {
    }

    /** The size of a WQE with room for this many scatter entries. The kernel computes the same. */
    public static int stride(int scatterEntries) {
        int bytes = SIZE + Math.max(1, scatterEntries) * DataSegment.SIZE;
        return Integer.highestOneBit(bytes - 1) << 1;
    }

    public static void setNext(MemorySegment buffer, long at, int index) {
        buffer.set(BE16, at + NEXT_OFFSET, (short) index);
    }

    public static int next(MemorySegment buffer, long at) {
        return Short.toUnsignedInt(buffer.get(BE16, at + NEXT_OFFSET));
    }
}
