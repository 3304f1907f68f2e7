package io.verbatim.mlx5.driver;

import io.verbatim.CompletionStatus;
import io.verbatim.mlx5.layout.DataSegment;
import io.verbatim.spi.BufferList;
import java.lang.foreign.MemorySegment;

/** Where a queue pair's receives lie: in its own ring, or in a shared queue. An index is the one in their CQEs. */
sealed interface ReceiveSlots permits ReceiveQueue, Mlx5SharedReceiveQueue {
    /** Copies a payload from its CQE to the receive's buffers. */
    CompletionStatus scatter(int index, Payload payload);

    /** Returns the receive's ticket. From then on its slot may be posted to again. */
    int retire(int index);

    /** Writes a scatter list into the bytes from {@code from} to {@code to}. */
    static void encode(MemorySegment ring, long from, long to, BufferList request) {
        long at = from;
        for (int buffer = 0; buffer < request.bufferCount(); buffer++) {
            int length = request.length(buffer);
            if (length != 0) {
                DataSegment.encode(ring, at, request.address(buffer), length, request.key(buffer));
                at += DataSegment.SIZE;
            }
        }
        if (at < to) {
            DataSegment.encodeTerminator(ring, at);
        }
    }
}
