package io.verbatim.internal;

/** The value that a masked atomic leaves in memory. For 4-byte operations, use the low halves. */
public final class AtomicMath {
    private AtomicMath() {
    }

    public static long maskedCompareAndSwap(long old, long compare, long compareMask, long swap, long swapMask) {
        return ((old ^ compare) & compareMask) == 0 ? (old & ~swapMask) | (swap & swapMask) : old;
    }

    /** Each set bit of {@code boundaries} is the top bit of a field, out of which no carry passes. */
    public static long maskedAdd(long old, long add, long boundaries) {
        return ((old & ~boundaries) + (add & ~boundaries)) ^ ((old ^ add) & boundaries);
    }
}
