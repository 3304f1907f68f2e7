package io.verbatim.softnic.model;

import io.verbatim.spi.CompletionQueueOwner;

/** The device's side of a completion ring. Its queue pairs' models write the entries. */
public interface CompletionQueueModel {
    /** The {@code cqe} of the kernel's reply. */
    int entries();

    /**
     * The armed queue has fired. A device with an event queue passes the event through that, and tells {@code owner}
     * when it comes out. Called under the completion queue's lock.
     */
    default void interrupt(CompletionQueueOwner owner) {
        owner.notified();
    }

    default void close() {
    }
}
