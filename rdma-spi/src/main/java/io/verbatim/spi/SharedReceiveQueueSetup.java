package io.verbatim.spi;

/** What a driver needs to create a shared receive queue ({@code ibv_srq_init_attr}). Immutable. */
public final class SharedReceiveQueueSetup {
    private final int depth;
    private final int buffers;
    private final QueueOwner owner;

    private SharedReceiveQueueSetup(int depth, int buffers, QueueOwner owner) {
        this.depth = depth;
        this.buffers = buffers;
        this.owner = owner;
    }

    /** For the core, and for a test that calls a driver directly. */
    public static SharedReceiveQueueSetup of(int depth, int buffers, QueueOwner owner) {
        return new SharedReceiveQueueSetup(depth, buffers, owner);
    }

    /** The least number of receives that the queue must hold. */
    public int depth() {
        return depth;
    }

    /** The least number of buffers that a receive must hold. */
    public int buffers() {
        return buffers;
    }

    /** Takes the queue's events. */
    public QueueOwner owner() {
        return owner;
    }
}
