package io.verbatim;

import io.verbatim.VerbsException.Reason;

/** Something finite that a device hands out, such as connection ids or doorbell registers. Immutable. */
public final class ResourcePool {
    private final String name;
    private final long capacity;
    private final long inUse;
    private final long perQueuePair;

    private ResourcePool(String name, long capacity, long inUse, long perQueuePair) {
        this.name = name;
        this.capacity = capacity;
        this.inUse = inUse;
        this.perQueuePair = perQueuePair;
    }

    public static ResourcePool of(String name, long capacity, long inUse, long perQueuePair) {
        return new ResourcePool(name, capacity, inUse, perQueuePair);
    }

    /** The error for exhaustion has this name in its message. */
    public String name() {
        return name;
    }

    public long capacity() {
        return capacity;
    }

    public long inUse() {
        return inUse;
    }

    /** How much each further queue pair must take; 0 if queue pairs do not draw on it, or can share. */
    public long perQueuePair() {
        return perQueuePair;
    }

    /** For providers: the error for a request that this pool cannot meet. */
    public VerbsException exhausted() {
        return new VerbsException(Reason.EXHAUSTED, "The device's pool \"" + name + "\" is used up: " + inUse + " of "
                + capacity + " are in use. Close objects that draw on it.");
    }

    @Override
    public String toString() {
        return name + ": " + inUse + " of " + capacity;
    }
}
