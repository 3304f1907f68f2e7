package io.verbatim.hns.driver;

import io.verbatim.CompletionStatus;
import java.lang.foreign.MemorySegment;

/** Where a queue pair's receives lie: in its own ring, or in a shared queue. The index is that of the receive's CQE. */
sealed interface ReceiveSlots permits ReceiveQueue, HnsSharedReceiveQueue {
    /** Copies a message that the adapter left in the CQE at {@code at}, or in the WQE, to the receive's buffers. */
    CompletionStatus scatter(int header, MemorySegment completions, long at);

    /** Returns the receive's ticket. From then on its slot may be posted to again. */
    int retire(int index);
}
