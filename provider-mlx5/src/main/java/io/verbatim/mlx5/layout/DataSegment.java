package io.verbatim.mlx5.layout;

import static io.verbatim.mlx5.layout.BigEndian.BE32;
import static io.verbatim.mlx5.layout.BigEndian.BE64;
import static io.verbatim.mlx5.layout.BigEndian.pair;

import java.lang.foreign.MemorySegment;

/**
 * One gather or scatter entry, big-endian. Source: rdma-core v65, struct mlx5_wqe_data_seg.
 *
 * <pre>
 * 0            4           8                 16
 * +------------+-----------+-----------------+
 * | byte count | local key | virtual address |
 * +------------+-----------+-----------------+
 * </pre>
 *
 * A byte count of 0 stands for 2 GiB, so a driver leaves empty entries out. A receive WQE is a fixed number of these
 * entries, ended early by a terminator.
 */
public final class DataSegment {
    public static final int SIZE = 16;
    /** What a byte count of 0 means. */
    public static final long MAX_LENGTH = 1L << 31;

    private static final int KEY_OFFSET = 4;
    private static final int ADDRESS_OFFSET = 8;
    private static final int TERMINATOR_KEY = 0x100;

    private DataSegment() {
    }

    public static void encode(MemorySegment ring, long at, long address, int length, int key) {
        ring.set(BE64, at, pair(length, key));
        ring.set(BE64, at + ADDRESS_OFFSET, address);
    }

    public static void encodeTerminator(MemorySegment ring, long at) {
        encode(ring, at, 0, 0, TERMINATOR_KEY);
    }

    public static boolean isTerminator(MemorySegment ring, long at) {
        return ring.get(BE64, at) == pair(0, TERMINATOR_KEY);
    }

    public static long length(MemorySegment ring, long at) {
        int count = ring.get(BE32, at);
        return count == 0 ? MAX_LENGTH : Integer.toUnsignedLong(count);
    }

    public static int key(MemorySegment ring, long at) {
        return ring.get(BE32, at + KEY_OFFSET);
    }

    public static long address(MemorySegment ring, long at) {
        return ring.get(BE64, at + ADDRESS_OFFSET);
    }
}
