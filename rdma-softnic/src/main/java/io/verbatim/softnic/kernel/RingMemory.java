package io.verbatim.softnic.kernel;

import io.verbatim.uverbs.kernel.DmaBuffer;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Native memory for one context's rings. Closing a shared arena takes a handshake with every thread of the JVM, so small
 * rings share one, which is closed with the last of them. Thread-safe.
 */
final class RingMemory {
    /** Also the most that one ring can keep from being freed. */
    private static final long SHARED_BYTES = 1 << 20;

    private @Nullable Batch newest;

    private static final class Batch {
        final Arena arena = Arena.ofShared();
        long bytes;
        int rings;
    }

    /**
     * @param beforeRelease runs when the buffer is closed
     * @throws OutOfMemoryError if the process has no more native memory
     */
    synchronized DmaBuffer allocate(long bytes, int alignment, Consumer<MemorySegment> beforeRelease) {
        // Aligning a ring wastes up to that much.
        long cost = bytes + alignment;
        Batch batch = newest != null && cost <= SHARED_BYTES - newest.bytes ? newest : new Batch();
        MemorySegment memory = batch.arena.allocate(bytes, alignment);
        batch.bytes += cost;
        batch.rings++;
        newest = batch;
        return new DmaBuffer(memory, () -> {
            beforeRelease.accept(memory);
            release(batch);
        });
    }

    private synchronized void release(Batch batch) {
        if (--batch.rings == 0) {
            newest = batch.equals(newest) ? null : newest;
            batch.arena.close();
        }
    }
}
