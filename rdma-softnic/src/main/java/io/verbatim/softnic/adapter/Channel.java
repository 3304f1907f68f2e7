package io.verbatim.softnic.adapter;

import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairState;

/**
 * A link's side of one queue pair. Every method is called under the {@link Requester}'s lock, which therefore can guard
 * the channel's sending state; {@link #modified} and {@link #close} hold the {@link Responder}'s too.
 */
public interface Channel {
    /**
     * Takes the next request, without blocking. The link reports its end to the requester, during this call or later
     * and from any thread. It may keep the entry until then, or until a {@link #rewind} in a state that cannot send.
     *
     * @return false if there is no room: the same request is offered again after {@link Requester#resume}
     */
    boolean transmit(SendEntry request);

    /** Follows {@link Requester#gather}: no further request is ready, so those that were held back must leave. */
    default void sendGathered() {
    }

    /**
     * Takes as many requests as it likes, without blocking, as an RC link that completes none during the call. Those
     * that it leaves are offered to {@link #transmit}.
     */
    default void transmitRun(Run requests) {
    }

    /** Forget every request that was taken and not acknowledged: they are offered again, in order, or flushed. */
    void rewind();

    /** Follows each {@link SoftQueuePair#modify}. The queue pair has the new state and attributes. */
    void modified(QueuePairChange change);

    /** Comes before the new state and attributes of a {@link SoftQueuePair#modify} can be seen. */
    default void changing(QueuePairState next) {
    }

    /** The queue pair is about to enter ERROR by itself. Called under either one of its locks. */
    default void failing() {
    }

    void close();
}
