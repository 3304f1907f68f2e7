package io.verbatim.softnic.adapter;

import io.verbatim.ResourcePool;

/** Counts objects of one kind against the device's limit. Thread-safe. */
final class Pool {
    private final String name;
    private final long capacity;
    private final long perQueuePair;
    private long inUse;

    Pool(String name, long capacity, long perQueuePair) {
        this.name = name;
        this.capacity = capacity;
        this.perQueuePair = perQueuePair;
    }

    synchronized void take() {
        if (inUse >= capacity) {
            throw snapshot().exhausted();
        }
        inUse++;
    }

    synchronized void release() {
        inUse--;
    }

    synchronized ResourcePool snapshot() {
        return ResourcePool.of(name, capacity, inUse, perQueuePair);
    }
}
