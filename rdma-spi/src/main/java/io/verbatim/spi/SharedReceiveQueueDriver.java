package io.verbatim.spi;

import io.verbatim.Feature;

/**
 * A shared receive queue ({@code ibv_srq}).
 *
 * <p>The provider implements it, and the core closes it after its queue pairs. Posts never overlap, but run beside
 * polls and control calls.
 */
public interface SharedReceiveQueueDriver {
    /** Posts the first {@code count} receives, for which there is room; {@code tickets[i]} names request {@code i}. */
    void postReceive(BufferList[] requests, int[] tickets, int count);

    /** Asks for one event when fewer than {@code limit} receives are left. Needs {@link Feature#SHARED_RECEIVE_LIMIT}. */
    default void armLimit(int limit) {
        throw Unsupported.verb("the limit event of shared receive queues");
    }

    void close();
}
