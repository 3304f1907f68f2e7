package io.verbatim.spi;

/** The core's side of a queue pair. A driver keeps it, and names the queue pair by it in each completion. */
public interface QueuePairOwner extends QueueOwner {
}
