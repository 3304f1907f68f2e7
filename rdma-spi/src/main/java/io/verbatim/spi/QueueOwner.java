package io.verbatim.spi;

import io.verbatim.AsyncEvent;

/**
 * The core's side of a queue: takes its asynchronous events.
 *
 * <p>The core implements it. Any thread may call it, and it never throws.
 */
public interface QueueOwner {
    void raise(AsyncEvent.Type type);
}
