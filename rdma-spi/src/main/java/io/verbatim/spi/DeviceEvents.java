package io.verbatim.spi;

import io.verbatim.AsyncEvent;

/**
 * Takes the asynchronous events that concern a whole device or one of its ports.
 *
 * <p>The core implements it. Any thread may call it, and it never throws.
 */
public interface DeviceEvents {
    /** Reports an event of that port, or with port 0, of the whole device. */
    void raise(AsyncEvent.Type type, int port);
}
