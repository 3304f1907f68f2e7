package io.verbatim.spi;

import io.verbatim.CompletionStatus;
import io.verbatim.Operation;

/**
 * Takes decoded completions. It runs no application code and does not throw.
 *
 * <p>A <em>ticket</em> names a request. On a queue pair's own queues, tickets count up from 0 after creation and after
 * each reset; a driver may give one back modulo any power of two that is at least the queue's depth, so its own ring
 * index often serves. A send's completion also retires the unsignalled sends before it. Tickets of a shared receive
 * queue are arbitrary numbers below its depth, and must be given back exactly.
 *
 * <p>The core implements it. A driver may call it only during the poll that passed it, on that thread.
 */
public interface CompletionSink {
    /** A send-queue request succeeded. The length is what a read or an atomic fetched, and otherwise 0. */
    void sent(QueuePairOwner owner, int ticket, Operation operation, int length);

    /** Like {@link #sent} for {@code count} signalled sends or writes whose tickets follow each other, but cheaper. */
    default void sentInARow(QueuePairOwner owner, int firstTicket, int count, Operation operation) {
        for (int i = 0; i < count; i++) {
            sent(owner, firstTicket + i, operation, 0);
        }
    }

    /**
     * A receive succeeded.
     *
     * @param operation what the peer posted: one of the three sends, or a write with immediate
     * @param length the message's bytes, with the 40 of the routing header on UD
     * @param immediateOrKey the immediate as a number, or the key that was invalidated; otherwise 0
     */
    void received(QueuePairOwner owner, int ticket, Operation operation, int length, int immediateOrKey);

    /** Adds the sender to the datagram just given to {@link #received}. */
    void datagramSource(int queuePair, int lid, int serviceLevel, boolean hasRoutingHeader);

    /** A failed or flushed request, signalled or not. */
    void failed(QueuePairOwner owner, boolean receive, int ticket, CompletionStatus status, int vendorCode);
}
