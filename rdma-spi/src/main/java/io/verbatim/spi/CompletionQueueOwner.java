package io.verbatim.spi;

/** The core's side of a completion queue. */
public interface CompletionQueueOwner extends QueueOwner {
    /** A completion arrived while the queue was armed. */
    void notified();
}
