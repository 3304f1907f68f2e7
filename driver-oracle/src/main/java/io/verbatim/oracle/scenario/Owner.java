package io.verbatim.oracle.scenario;

import io.verbatim.AsyncEvent;
import io.verbatim.spi.CompletionQueueOwner;
import io.verbatim.spi.QueuePairOwner;

/** Stands for the core behind the queue with this number. Events have no place in a trace. */
record Owner(int id) implements QueuePairOwner, CompletionQueueOwner {
    @Override
    public void raise(AsyncEvent.Type type) {
    }

    @Override
    public void notified() {
    }
}
