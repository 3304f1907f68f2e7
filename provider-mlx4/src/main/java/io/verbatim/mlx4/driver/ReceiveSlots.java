package io.verbatim.mlx4.driver;

/** Where a queue pair's receives lie: in its own ring, or in a shared queue. */
sealed interface ReceiveSlots permits ReceiveQueue, Mlx4SharedReceiveQueue {
    /** Returns the ticket of the receive whose CQE has this index. From then on its slot may be posted to again. */
    int retire(int index);
}
