package io.verbatim.spi;

import io.verbatim.AsyncEvent;

/** The core's side of a queue: takes its asynchronous events. */
public interface QueueOwner {
    void raise(AsyncEvent.Type type);
}
