package io.verbatim.uverbs.ring;

import static io.verbatim.uverbs.layout.BigEndian.ANY_BE64;
import static io.verbatim.uverbs.layout.LittleEndian.LE64;

import java.lang.foreign.MemorySegment;

/**
 * Counts the entries of a ring that repeat the first of them, which lets a driver report many completions for the price
 * of decoding one.
 *
 * <p>The eight bytes at {@code at} are a word of the first entry. In the bits of {@code mask}, the same word of each
 * later entry must be {@code step} more than the one before; mind where a carry goes. The reads are plain, so that the
 * JIT checks the ring once for them all. After counting by the word that shows ownership, put
 * {@code DeviceOrder.afterOwnershipCheck()} before reading other words of those entries.
 */
public final class Repeats {
    private Repeats() {
    }

    /** From 1 to {@code limit}, which must not pass the ring's end. An entry has {@code 1 << entryShift} bytes. */
    public static int countBigEndian(MemorySegment ring, long at, int entryShift, int limit, long mask, long step) {
        return count(ring, at, entryShift, limit, mask, step, true);
    }

    /** Like {@link #countBigEndian}. */
    public static int countLittleEndian(MemorySegment ring, long at, int entryShift, int limit, long mask, long step) {
        return count(ring, at, entryShift, limit, mask, step, false);
    }

    private static int count(MemorySegment ring, long at, int entryShift, int limit, long mask, long step,
            boolean bigEndian) {
        long stride = 1L << entryShift;
        long end = at + ((long) limit << entryShift);
        long expected = word(ring, at, bigEndian) & mask;
        long next = at + stride;
        for (; next < end; next += stride) {
            expected += step;
            if ((word(ring, next, bigEndian) & mask) != expected) {
                break;
            }
        }
        return (int) ((next - at) >>> entryShift);
    }

    private static long word(MemorySegment ring, long at, boolean bigEndian) {
        return bigEndian ? ring.get(ANY_BE64, at) : ring.get(LE64, at);
    }
}
