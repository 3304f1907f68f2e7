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

    /** Room for that many queue pairs with the default depths of {@link QueuePairSpec}. */
    public static CompletionQueueSpec forQueuePairs(int count) {
        return forQueuePairs(count, QueuePairSpec.DEFAULT_DEPTH, QueuePairSpec.DEFAULT_DEPTH);
    }

    /**
     * Room for that many queue pairs {@linkplain QueuePairSpec#withDepths with those depths}, each with keep-alive. Give
     * 0 for a direction that completes elsewhere. A shared receive queue's depth is not counted.
     */
    public static CompletionQueueSpec forQueuePairs(int count, int sendDepth, int receiveDepth) {
        Require.range("The number of queue pairs", count, 1, Integer.MAX_VALUE);
        Require.range("The send depth", sendDepth, 0, Integer.MAX_VALUE);
        Require.range("The receive depth", receiveDepth, 0, Integer.MAX_VALUE);
        long each = (long) sendDepth + receiveDepth + (sendDepth == 0 ? 0 : 1);
        return ofCapacity((int) Require.range("The capacity", count * each, 1, Integer.MAX_VALUE));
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

    public int capacity() {
        return capacity;
    }

    /** Whether it is {@link #withoutLocks()}. */
    public boolean singleThreaded() {
        return singleThreaded;
    }

    public boolean overcommit() {
        return overcommit;
    }

    @Override
    public String toString() {
        return "capacity " + capacity + (overcommit ? ", overcommit" : "") + (singleThreaded ? ", no locks" : "");
    }
}
