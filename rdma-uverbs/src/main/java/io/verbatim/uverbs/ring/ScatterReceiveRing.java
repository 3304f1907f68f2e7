package io.verbatim.uverbs.ring;

import io.verbatim.spi.BufferList;
import io.verbatim.uverbs.driver.DeviceOrder;
import io.verbatim.uverbs.driver.WqeTrace;
import io.verbatim.uverbs.layout.ReceiveCounter;
import io.verbatim.uverbs.layout.ScatterList;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * A driver's side of a receive ring of {@link ScatterList}s, in which a receive's ticket is also its position. There is
 * no register: the adapter reads the {@link ReceiveCounter} when a message arrives.
 */
public abstract class ScatterReceiveRing {
    protected final MemorySegment ring;
    protected final MemorySegment record;
    protected final int stride;
    private final int queuePair;
    private final @Nullable WqeTrace trace;

    protected ScatterReceiveRing(MemorySegment ring, MemorySegment record, int stride, int queuePair,
            @Nullable WqeTrace trace) {
        this.ring = ring;
        this.record = record;
        this.stride = stride;
        this.queuePair = queuePair;
        this.trace = trace;
    }

    public final void post(BufferList[] requests, int count, int firstTicket) {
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

    protected final long offset(int position) {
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
