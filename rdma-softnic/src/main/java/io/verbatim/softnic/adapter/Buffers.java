package io.verbatim.softnic.adapter;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.verbatim.internal.GuardedMemory;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A reused list of pieces of memory that passed their checks, valid while the lock under which they did is held. */
public final class Buffers {
    private static final int FIRST_CAPACITY = 2;

    private MemorySegment[] segments = {MemorySegment.NULL, MemorySegment.NULL};
    private long[] offsets = new long[FIRST_CAPACITY];
    private long[] lengths = new long[FIRST_CAPACITY];
    private int count;
    private long length;
    private boolean fragile;
    private final @Nullable Guard guard;
    private boolean refused;

    /** Stands before memory that its owner may take back, and keeps it for as long as a copy takes. */
    public interface Guard {
        boolean enter();

        void leave();
    }

    public Buffers() {
        this(null);
    }

    /** A list that can be copied from only with the guard's consent, and else counts as vanished. */
    public Buffers(@Nullable Guard guard) {
        this.guard = guard;
    }

    /** Makes this the one given piece of the link's own memory, such as a packet's payload. */
    public Buffers wrap(MemorySegment segment, long offset, long bytes) {
        clear();
        add(segment, offset, bytes, false);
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
        if (guard == null) {
            return copyUnguarded(target);
        }
        refused = !guard.enter();
        if (refused) {
            return false;
        }
        try {
            return copyUnguarded(target);
        } finally {
            guard.leave();
        }
    }

    private boolean copyUnguarded(Buffers target) {
        try {
            if (count == 1 && target.count == 1) {
                copy(segments[0], offsets[0], target.segments[0], target.offsets[0], length);
            } else {
                copyPieces(target);
            }
            if (fragile || target.fragile) {
                GuardedMemory.raisePendingFault();
            }
            return true;
        } catch (IllegalStateException | InternalError gone) {
            return false;
        }
    }

    /** The last word lands last. */
    static void copy(MemorySegment source, long from, MemorySegment target, long to, long bytes) {
        long body = bytes - Long.BYTES;
        if (body < 0) {
            MemorySegment.copy(source, from, target, to, bytes);
            return;
        }
        long last = source.get(JAVA_LONG_UNALIGNED, from + body);
        if (body > 0) {
            MemorySegment.copy(source, from, target, to, body);
            VarHandle.storeStoreFence();
        }
        target.set(JAVA_LONG_UNALIGNED, to + body, last);
    }

    /** Like {@link #copy}, for memory that is not fragile. Returns false if an arena has been closed. */
    static boolean tryCopy(MemorySegment source, long from, MemorySegment target, long to, long bytes) {
        try {
            copy(source, from, target, to, bytes);
            return true;
        } catch (IllegalStateException gone) {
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
        return !refused;
    }

    void clear() {
        count = 0;
        length = 0;
        fragile = false;
    }

    /** Also drops the references, which would keep deregistered memory from the garbage collector. */
    void forget() {
        clear();
        Arrays.fill(segments, MemorySegment.NULL);
    }

    /** @param truncatable whether it is a mapping of somebody else's file */
    @SuppressWarnings({"ReferenceEquality", "MemorySegmentReferenceEquality"}) // A store would cost a GC barrier.
    void add(MemorySegment segment, long offset, long bytes, boolean truncatable) {
        if (bytes == 0) {
            return;
        }
        if (count == segments.length) {
            segments = Arrays.copyOf(segments, count * 2);
            offsets = Arrays.copyOf(offsets, count * 2);
            lengths = Arrays.copyOf(lengths, count * 2);
        }
        if (segments[count] != segment) {
            segments[count] = segment;
        }
        offsets[count] = offset;
        lengths[count++] = bytes;
        length += bytes;
        fragile |= truncatable;
    }

    boolean isFragile() {
        return fragile;
    }

    MemorySegment firstSegment() {
        return segments[0];
    }

    public long firstOffset() {
        return offsets[0];
    }
}
