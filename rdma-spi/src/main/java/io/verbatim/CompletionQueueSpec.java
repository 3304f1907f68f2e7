package io.verbatim;

/** How to make a {@link CompletionQueue}. Immutable. */
public final class CompletionQueueSpec {
    private final int capacity;
    private final boolean singleThreaded;
    private final boolean overcommit;

    private CompletionQueueSpec(int capacity, boolean singleThreaded, boolean overcommit) {
        this.capacity = capacity;
        this.singleThreaded = singleThreaded;
        this.overcommit = overcommit;
    }

    public static CompletionQueueSpec ofCapacity(int completions) {
        return new CompletionQueueSpec(Require.range("The capacity", completions, 1, Integer.MAX_VALUE), false, false);
    }

    /**
     * Drops the lock. The caller promises that one thread at a time polls the queue, arms it, and resets, drains or
     * closes it and its queue pairs.
     */
    public CompletionQueueSpec withoutLocks() {
        return new CompletionQueueSpec(capacity, true, overcommit);
    }

    /**
     * Accepts queue pairs that could together have more completions than fit. The caller then keeps them within the
     * capacity, since an overrun ruins the queue and its queue pairs.
     */
    public CompletionQueueSpec withOvercommit() {
        return new CompletionQueueSpec(capacity, singleThreaded, true);
    }

    int capacity() {
        return capacity;
    }

    boolean singleThreaded() {
        return singleThreaded;
    }

    boolean overcommit() {
        return overcommit;
    }
}
