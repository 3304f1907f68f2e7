package io.verbatim.hns.driver;

import io.verbatim.CompletionStatus;
import io.verbatim.hns.abi.ContextAbi;
import io.verbatim.hns.layout.Cqe;
import io.verbatim.hns.layout.Decoded;
import io.verbatim.hns.layout.ReceiveWqe;
import io.verbatim.spi.BufferList;
import io.verbatim.uverbs.driver.UverbsDomain;
import io.verbatim.uverbs.driver.WqeTrace;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A queue pair's own receive ring, in which a receive's ticket is also its position. */
final class ReceiveQueue implements ScatterSlots {
    private final MemorySegment ring;
    /** Where the adapter may overwrite a WQE with its message, a copy of the ring that it cannot. */
    private final @Nullable MemorySegment shadow;
    private final int slotMask;
    private final int stride;
    private final boolean terminated;
    private final ReceiveBell bell;
    private final InlineScatter scatter;
    private final @Nullable WqeTrace trace;
    /** The poller's. */
    private int retired;

    ReceiveQueue(HnsDevice device, UverbsDomain domain, MemorySegment ring, int stride, ReceiveBell bell) {
        this.ring = ring;
        this.stride = stride;
        this.bell = bell;
        slotMask = (int) (ring.byteSize() / stride) - 1;
        terminated = device.isHip08();
        shadow = device.has(ContextAbi.RQ_INLINE) ? Arena.ofAuto().allocate(ring.byteSize(), Long.BYTES) : null;
        scatter = new InlineScatter(device.registeredMemory(), domain, shadow == null ? ring : shadow, stride);
        trace = device.trace();
    }

    void post(BufferList[] requests, int count, int firstTicket) {
        for (int i = 0; i < count; i++) {
            long at = offset(firstTicket + i);
            ReceiveWqe.encode(ring, at, stride, requests[i], terminated);
            if (shadow != null) {
                ReceiveWqe.encode(shadow, at, stride, requests[i], terminated);
            }
        }
        if (trace != null) {
            trace(trace, firstTicket, count);
        }
        bell.ring(firstTicket + count);
    }

    @Override
    public CompletionStatus scatter(int header, MemorySegment completions, long at) {
        return Cqe.hasPayload(completions, at)
                ? scatter.copyFromCqe(retired & slotMask, completions, at)
                : scatter.copy(retired & slotMask, ring, offset(retired), Cqe.byteCount(completions, at), stride);
    }

    /** Receives complete in order. */
    @Override
    public int retire(int index) {
        return retired++;
    }

    void rewind() {
        retired = 0;
    }

    private long offset(int position) {
        return (long) (position & slotMask) * stride;
    }

    private void trace(WqeTrace log, int first, int count) {
        for (int i = 0; i < count; i++) {
            log.receive(bell.queue(), Integer.toUnsignedLong(first + i),
                    Decoded.receiveWqe(ring, offset(first + i), stride));
        }
        bell.trace(log, first + count);
    }
}
