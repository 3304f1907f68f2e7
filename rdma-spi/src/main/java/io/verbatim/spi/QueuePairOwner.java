package io.verbatim.spi;

/**
 * The core's side of a queue pair. A driver keeps it, and names the queue pair by it in each completion: the sink takes
 * only the very object that {@link QueuePairSetup#owner()} gave, and no wrapper.
 */
public interface QueuePairOwner extends QueueOwner {
}
