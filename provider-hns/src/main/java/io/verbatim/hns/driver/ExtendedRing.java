package io.verbatim.hns.driver;

import io.verbatim.hns.layout.Sge;
import io.verbatim.spi.SendWork;
import java.lang.foreign.MemorySegment;

/**
 * The ring that takes the SGEs and inline data that do not fit a send WQE. It has room for the largest request in every
 * send slot, so it needs no accounting of its own.
 */
final class ExtendedRing {
    final MemorySegment ring;
    /** A free-running count of entries. */
    int head;
    private final int mask;

    ExtendedRing(MemorySegment ring) {
        this.ring = ring;
        mask = (int) (ring.byteSize() / Sge.SIZE) - 1;
    }

    /** The entry that is written next. */
    int next() {
        return head & mask;
    }

    void add(long address, int length, int key) {
        Sge.encode(ring, (long) (head++ & mask) * Sge.SIZE, address, length, key);
    }

    /** Returns how many entries the data takes. It wraps at the ring's end, also within a buffer. */
    int addInline(SendWork request) {
        long at = (long) next() * Sge.SIZE;
        for (int buffer = 0; buffer < request.bufferCount(); buffer++) {
            int length = request.length(buffer);
            int part = (int) Math.min(length, ring.byteSize() - at);
            request.copyInline(buffer, 0, ring, at, part);
            if (part < length) {
                request.copyInline(buffer, part, ring, 0, length - part);
            }
            at = (at + length) & (ring.byteSize() - 1);
        }
        int entries = Math.ceilDiv((int) request.totalLength(), Sge.SIZE);
        head += entries;
        return entries;
    }
}
