package io.verbatim.mlx4.driver;

import io.verbatim.spi.BufferList;
import io.verbatim.uverbs.driver.DeviceOrder;
import io.verbatim.uverbs.driver.WqeTrace;
import io.verbatim.uverbs.layout.ReceiveCounter;
import io.verbatim.uverbs.layout.ScatterList;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * A queue pair's own receive ring, in which a receive's ticket is also its position. There is no register: the adapter
 * reads the doorbell record when a message arrives.
 */
final class ReceiveQueue implements ReceiveSlots {
    private final MemorySegment ring;
    private final MemorySegment record;
    private final int stride;
    private final int queuePair;
    private final @Nullable WqeTrace trace;
    /** The poller's. */
    private int retired;

    ReceiveQueue(MemorySegment ring, MemorySegment record, int stride, int queuePair, @Nullable WqeTrace trace) {
        this.ring = ring;
        this.record = record;
        this.stride = stride;
        this.queuePair = queuePair;
        this.trace = trace;
    }

    void post(BufferList[] requests, int count, int firstTicket) {
        for (int i = 0; i < count; i++) {
            long at = offset(firstTicket + i);
            ScatterList.encode(ring, at, at + stride, requests[i]);
        }
        if (trace != null) {
            trace(trace, firstTicket, count);
        }
        // Else a message could be scattered to the last lap's buffers.
        DeviceOrder.beforeDoorbell();
        ReceiveCounter.set(record, firstTicket + count);
    }

    /** Receives complete in order. Neither upstream driver relies on the index here, so it may not be set. */
    @Override
    public int retire(int index) {
        return retired++;
    }

    void rewind() {
        retired = 0;
        ReceiveCounter.set(record, 0);
    }

    private long offset(int position) {
        return ((long) position * stride) & (ring.byteSize() - 1);
    }

    private void trace(WqeTrace log, int first, int count) {
        for (int i = 0; i < count; i++) {
            long at = offset(first + i);
            log.receive(queuePair, Integer.toUnsignedLong(first + i), ScatterList.describe(ring, at, at + stride));
        }
        log.doorbell("qp %#x receive".formatted(queuePair),
                "receivesPosted=" + ((first + count) & ReceiveCounter.MASK));
    }
}
