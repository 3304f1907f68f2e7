package io.verbatim.spi;

import io.verbatim.AsyncEvent;

/** Takes the asynchronous events that concern a whole device or one of its ports. */
public interface DeviceEvents {
    /** @param port the port's number, or 0 for the whole device */
    void raise(AsyncEvent.Type type, int port);
}
