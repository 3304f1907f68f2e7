package io.verbatim.hns.model;

import io.verbatim.hns.layout.Decoded;
import io.verbatim.hns.layout.ReceiveWqe;
import io.verbatim.hns.layout.Sge;
import io.verbatim.softnic.model.DeviceFault;
import io.verbatim.softnic.model.ReceiveDescriptor;
import java.lang.foreign.MemorySegment;

/**
 * The WQEs of a receive ring or a shared queue, as the adapter reads them.
 *
 * @param terminated whether each must have a terminator, as on HIP08
 */
record ReceiveWqes(MemorySegment wqes, int slots, int stride, boolean terminated) {
    /** The position is also the receive's tag. */
    void decode(int position, ReceiveDescriptor receive) {
        long start = offset(position);
        long end = ReceiveWqe.end(wqes, start, stride);
        if (terminated && (end == start + stride || Sge.length(wqes, end) != ReceiveWqe.END)) {
            throw new DeviceFault("Receive WQE %d has no terminator, which HIP08 needs: %s".formatted(position,
                    Decoded.receiveWqe(wqes, start, stride)));
        }
        // HIP09 skips empty entries and reads on, so it would also find what an earlier receive left behind them.
        for (long at = start; at < (terminated ? end : start + stride); at += Sge.SIZE) {
            if (Sge.length(wqes, at) > 0) {
                receive.addBuffer(Sge.address(wqes, at), Sge.length(wqes, at), Sge.key(wqes, at));
            }
        }
        receive.tag(position);
    }

    /** Puts a captured message in place of its receive's WQE. */
    void overwrite(ReceiveDescriptor receive) {
        MemorySegment.copy(receive.captured(), 0, wqes, offset((int) receive.tag()), receive.length());
    }

    private long offset(int position) {
        return (long) (position & (slots - 1)) * stride;
    }
}
