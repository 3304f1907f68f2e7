package io.verbatim.mlx5.driver;

import io.verbatim.CompletionStatus;

/** Where a queue pair's receives lie: in its own ring, or in a shared queue. An index is the one in their CQEs. */
sealed interface ReceiveSlots permits ReceiveQueue, Mlx5SharedReceiveQueue {
    /** Copies a payload from its CQE to the receive's buffers. */
    CompletionStatus scatter(int index, Payload payload);

    /** Returns the receive's ticket. From then on its slot may be posted to again. */
    int retire(int index);
}
