package io.verbatim.softnic.model;

import io.verbatim.ResourcePool;
import java.util.BitSet;

/** Hands out the numbers below a capacity, lowest first, and names itself when none is left. Thread-safe. */
public final class IdPool {
    private final String name;
    private final int capacity;
    private final int perQueuePair;
    private final BitSet taken = new BitSet();
    private int inUse;

    /** @param perQueuePair see {@link ResourcePool#perQueuePair()} */
    public IdPool(String name, int capacity, int perQueuePair) {
        this.name = name;
        this.capacity = capacity;
        this.perQueuePair = perQueuePair;
    }

    /** Throws {@code EXHAUSTED} if all are taken. */
    public synchronized int take() {
        int id = taken.nextClearBit(0);
        if (id >= capacity) {
            throw snapshot().exhausted();
        }
        taken.set(id);
        inUse++;
        return id;
    }

    private boolean isTaken(int id) {
        return id >= 0 && taken.get(id);
    }

    /** Throws {@link IllegalArgumentException} for an id that is not taken. */
    public synchronized void release(int id) {
        if (!isTaken(id)) {
            throw new IllegalArgumentException("Id " + id + " of the pool \"" + name + "\" is not in use");
        }
        taken.clear(id);
        inUse--;
    }

    /** For {@link DeviceModel#pools}. */
    public synchronized ResourcePool snapshot() {
        return ResourcePool.of(name, capacity, inUse, perQueuePair);
    }
}
