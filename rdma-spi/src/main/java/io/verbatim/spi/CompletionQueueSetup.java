package io.verbatim.spi;

/** What a driver needs to create a completion queue ({@code ibv_cq_init_attr_ex}). Immutable. */
public final class CompletionQueueSetup {
    private final int capacity;
    private final boolean singleThreaded;
    private final CompletionQueueOwner owner;

    private CompletionQueueSetup(int capacity, boolean singleThreaded, CompletionQueueOwner owner) {
        this.capacity = capacity;
        this.singleThreaded = singleThreaded;
        this.owner = owner;
    }

    /** For the core, and for a test that calls a driver directly. */
    public static CompletionQueueSetup of(int capacity, CompletionQueueOwner owner) {
        return new CompletionQueueSetup(capacity, false, owner);
    }

    /** Sets {@link #singleThreaded()}. */
    public CompletionQueueSetup withoutLocks() {
        return new CompletionQueueSetup(capacity, true, owner);
    }

    /** The least number of entries that the queue must hold. */
    public int capacity() {
        return capacity;
    }

    /** Whether the application promised that one thread at a time uses it. */
    public boolean singleThreaded() {
        return singleThreaded;
    }

    /** Takes the queue's notifications and events. */
    public CompletionQueueOwner owner() {
        return owner;
    }
}
