package io.verbatim.softnic.adapter;

import io.verbatim.spi.GuardedMemory;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.Arrays;

/** A reused list of pieces of memory that passed their checks, valid while the lock under which they did is held. */
public final class Buffers {
    private static final int FIRST_CAPACITY = 2;

    private MemorySegment[] segments = {MemorySegment.NULL, MemorySegment.NULL};
    private long[] offsets = new long[FIRST_CAPACITY];
    private long[] lengths = new long[FIRST_CAPACITY];
    private int count;
    private long length;
    private boolean mapped;

    /** Makes this the one given piece, such as a packet's payload. */
    public Buffers wrap(MemorySegment segment, long offset, long bytes) {
        clear();
        add(segment, offset, bytes);
        return this;
    }

    public long length() {
        return length;
    }

    /**
     * Copies everything into a list of the same length. The last word lands last, since applications poll on it.
     *
     * @return false if memory on either side has vanished since it was checked; {@link #isReachable} tells which
     */
    public boolean copyTo(Buffers target) {
        try {
            copyPieces(target);
            if (mapped || target.mapped) {
                GuardedMemory.raisePendingFault();
            }
            return true;
        } catch (IllegalStateException | InternalError gone) {
            return false;
        }
    }

    private void copyPieces(Buffers target) {
        int from = 0;
        int to = 0;
        long read = 0;
        long written = 0;
        long left = length;
        while (left > 0) {
            long step = Math.min(lengths[from] - read, target.lengths[to] - written);
            if (left > Long.BYTES) {
                step = Math.min(step, left - Long.BYTES);
            } else {
                VarHandle.storeStoreFence();
            }
            MemorySegment.copy(segments[from], offsets[from] + read, target.segments[to], target.offsets[to] + written,
                    step);
            left -= step;
            read += step;
            written += step;
            if (read == lengths[from]) {
                from++;
                read = 0;
            }
            if (written == target.lengths[to]) {
                to++;
                written = 0;
            }
        }
    }

    boolean isReachable() {
        for (int i = 0; i < count; i++) {
            if (!GuardedMemory.isReachable(segments[i], offsets[i] + lengths[i])) {
                return false;
            }
        }
        return true;
    }

    void clear() {
        count = 0;
        length = 0;
        mapped = false;
    }

    /** Also drops the references, which would keep deregistered memory from the garbage collector. */
    void forget() {
        clear();
        Arrays.fill(segments, MemorySegment.NULL);
    }

    void add(MemorySegment segment, long offset, long bytes) {
        if (bytes == 0) {
            return;
        }
        if (count == segments.length) {
            segments = Arrays.copyOf(segments, count * 2);
            offsets = Arrays.copyOf(offsets, count * 2);
            lengths = Arrays.copyOf(lengths, count * 2);
        }
        segments[count] = segment;
        offsets[count] = offset;
        lengths[count++] = bytes;
        length += bytes;
        mapped |= segment.isMapped();
    }

    MemorySegment firstSegment() {
        return segments[0];
    }

    long firstOffset() {
        return offsets[0];
    }
}
