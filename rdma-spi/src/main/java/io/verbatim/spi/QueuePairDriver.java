package io.verbatim.spi;

import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairState;
import java.util.Optional;

/**
 * A queue pair ({@code ibv_qp}). Tickets are described at {@link CompletionSink}.
 *
 * <p>The provider implements it, and the core closes it. A send post, a receive post, a poll and a control call may all
 * run at once, except as {@link #modify} says. A post that throws must have posted nothing.
 */
public interface QueuePairDriver {
    int number();

    /** The real sizes: at least those asked for. */
    QueueSizes granted();

    /** The state that the device has now, which an error or a connection manager may have changed. */
    QueuePairState state();

    /**
     * Makes a transition that the core found valid. A move to SQD asks for the drained event. A move to RESET, like
     * {@link #close}, removes the queue pair's entries from its completion queues; during those two, no post to it and
     * no poll of those queues runs.
     */
    void modify(QueuePairChange change);

    /**
     * Posts the first {@code count} requests with one doorbell, allocating nothing. They are valid, and the queue has
     * that many free slots. The caller reuses them afterwards. In ERROR they must be flushed.
     *
     * @return false, with the ring untouched, if some further resource of the queue has no room until more complete
     */
    boolean postSend(SendWork[] requests, int count, int firstTicket);

    /** Posts the first {@code count} receives, for which there is room. In ERROR they must be flushed. */
    void postReceive(BufferList[] requests, int count, int firstTicket);

    /** Whether {@link #postSend} takes this verb. It may throw to say what is wrong with it. */
    default boolean accepts(VendorVerb verb) {
        return false;
    }

    /** The vendor's own verbs of that type, if it has them. */
    default <T> Optional<T> extension(Class<T> type) {
        return Optional.empty();
    }

    void close();
}
