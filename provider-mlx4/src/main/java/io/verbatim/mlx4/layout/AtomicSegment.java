package io.verbatim.mlx4.layout;

import static io.verbatim.uverbs.layout.BigEndian.BE64;

import java.lang.foreign.MemorySegment;

/**
 * The operands of an atomic: structs mlx4_wqe_atomic_seg and mlx4_wqe_masked_atomic_seg.
 *
 * <pre>
 *                          0      8            16          24             32
 *                          +------+------------+-----------+--------------+
 * compare-and-swap         | swap | compare    |
 * fetch-and-add            | add  | 0          |
 * masked fetch-and-add     | add  | boundaries |
 * masked compare-and-swap  | swap | compare    | swap mask | compare mask |
 *                          +------+------------+-----------+--------------+
 * </pre>
 */
public final class AtomicSegment {
    public static final int SIZE = 16;
    public static final int MASKED_SIZE = 32;

    private static final int SECOND_OFFSET = 8;
    private static final int SWAP_MASK_OFFSET = 16;
    private static final int COMPARE_MASK_OFFSET = 24;

    private AtomicSegment() {
    }

    public static void encode(MemorySegment ring, long at, long swapOrAdd, long compareOrBoundaries) {
        ring.set(BE64, at, swapOrAdd);
        ring.set(BE64, at + SECOND_OFFSET, compareOrBoundaries);
    }

    public static void encodeMasks(MemorySegment ring, long at, long swapMask, long compareMask) {
        ring.set(BE64, at + SWAP_MASK_OFFSET, swapMask);
        ring.set(BE64, at + COMPARE_MASK_OFFSET, compareMask);
    }

    public static long swapOrAdd(MemorySegment ring, long at) {
        return ring.get(BE64, at);
    }

    public static long compareOrBoundaries(MemorySegment ring, long at) {
        return ring.get(BE64, at + SECOND_OFFSET);
    }

    public static long swapMask(MemorySegment ring, long at) {
        return ring.get(BE64, at + SWAP_MASK_OFFSET);
    }

    public static long compareMask(MemorySegment ring, long at) {
        return ring.get(BE64, at + COMPARE_MASK_OFFSET);
    }
}
