package io.verbatim.softnic.adapter;

import io.verbatim.Access;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The memory of an RC queue pair's peer that its requester can reach by itself. It only ever permits: whatever it does
 * not is sent to the peer, which has the last word. One thread at a time uses it: the holder of the requester's
 * lock, or the poster in {@link Express#writeUnlocked}.
 */
public interface PeerMemory {
    /** One of the peer's regions, mapped into this process. Touching it may find its arena closed. */
    interface Region {
        MemorySegment memory();

        /** The address by which requests name the first byte. */
        long start();
    }

    /** The region, if its key, range and domain and the rights of both it and the peer's queue pair allow this. */
    @Nullable
    Region find(int key, long address, long length, Access right);

    /**
     * Keeps the peer's queue pair from changing until {@link #leave}.
     *
     * @return false if it has changed already, or the region that was found last has been closed
     */
    boolean enter();

    void leave();
}
