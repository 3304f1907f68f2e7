package io.verbatim;

/** One object that a {@link Poller} watches, with its handler. */
abstract class Watch {
    final Signal source;
    /** Guarded by the poller's monitor. */
    boolean signalled;
    // For the polling thread only.
    boolean active;
    /** The key under which the poller's timers hold it. */
    long scheduled = Deadline.NEVER;
    long order;
    /** Set by {@link #deliver}: whether it must be called again without a signal. */
    boolean again;
    /** Set by {@link #deliver}: when it must be called again at the latest. */
    long due = Deadline.NEVER;
    volatile boolean cancelled;
    private final Poller poller;

    Watch(Poller poller, Signal source) {
        this.poller = poller;
        this.source = source;
    }

    /**
     * Gives the handler a fair share of what is there.
     *
     * @param beforeSleep whether the poller wants to sleep, so that a later event must cause a signal
     * @return how many events were delivered
     */
    abstract int deliver(boolean beforeSleep);

    final void signal() {
        poller.signal(this);
    }

    final void cancel() {
        poller.cancel(this);
    }
}
