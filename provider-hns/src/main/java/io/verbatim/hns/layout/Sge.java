package io.verbatim.hns.layout;

import static io.verbatim.uverbs.layout.LittleEndian.LE32;
import static io.verbatim.uverbs.layout.LittleEndian.LE64;
import static io.verbatim.uverbs.layout.LittleEndian.pair;

import java.lang.foreign.MemorySegment;

/**
 * One buffer of a send or a receive. Empty buffers are left out, since a length of 0 ends a receive's list.
 *
 * <pre>
 * 0        4           8                 16
 * +--------+-----------+-----------------+
 * | length | local key | virtual address |
 * +--------+-----------+-----------------+
 * </pre>
 */
public final class Sge {
    public static final int SIZE = 16;
    private static final int KEY = 4;
    private static final int ADDRESS = 8;

    private Sge() {
    }

    public static void encode(MemorySegment ring, long at, long address, int length, int key) {
        ring.set(LE64, at, pair(length, key));
        ring.set(LE64, at + ADDRESS, address);
    }

    public static int length(MemorySegment ring, long at) {
        return ring.get(LE32, at);
    }

    public static int key(MemorySegment ring, long at) {
        return ring.get(LE32, at + KEY);
    }

    public static long address(MemorySegment ring, long at) {
        return ring.get(LE64, at + ADDRESS);
    }
}
