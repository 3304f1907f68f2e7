package io.verbatim.oracle.kernel;

import io.verbatim.spi.CompletionQueueOwner;
import java.lang.foreign.MemorySegment;

/** The stand-in kernel's view of a completion queue. */
public final class KernelCq {
    private static final int FIRST_NUMBER = 0x0a81;

    public final String name;
    public final int number;
    /** Set by the vendor. */
    public Ring ring = Ring.NONE;
    long produced;
    private final CompletionQueueOwner owner;

    KernelCq(int id, CompletionQueueOwner owner) {
        this.owner = owner;
        name = "cq" + id;
        number = FIRST_NUMBER + id;
    }

    /** The entry that the device writes next, zeroed. */
    public MemorySegment nextEntry() {
        return ring.slot(produced++).fill((byte) 0);
    }

    /** Delivers a completion event to the driver. */
    public void raiseEvent() {
        owner.notified();
    }
}
