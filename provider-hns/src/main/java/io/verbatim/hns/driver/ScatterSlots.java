package io.verbatim.hns.driver;

import io.verbatim.CompletionStatus;
import io.verbatim.uverbs.ring.ReceiveSlots;
import java.lang.foreign.MemorySegment;

/** Receive slots whose payloads the adapter may leave to the driver. An index is the one in their CQEs. */
sealed interface ScatterSlots extends ReceiveSlots permits ReceiveQueue, HnsSharedReceiveQueue {
    /** Copies a message that the adapter left in the CQE at {@code at}, or in the WQE, to the receive's buffers. */
    CompletionStatus scatter(int header, MemorySegment completions, long at);
}
