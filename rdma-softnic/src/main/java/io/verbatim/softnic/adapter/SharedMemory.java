package io.verbatim.softnic.adapter;

import java.lang.foreign.MemorySegment;

/** Memory that a link has provided for a region, so that peers can reach it by themselves. It is never truncated. */
public interface SharedMemory {
    MemorySegment segment();

    /** Its region is closed, or was never made. What a peer still does to the memory, no later region will see. */
    void withdraw();
}
