package io.verbatim.softnic.model;

/** The adapter's side of a shared receive queue, for its model. */
public interface AdapterSharedReceiveQueue {
    /** Unique on the device, and of at most 24 bits. */
    int number();
}
