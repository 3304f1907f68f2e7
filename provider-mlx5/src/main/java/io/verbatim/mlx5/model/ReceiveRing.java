package io.verbatim.mlx5.model;

import io.verbatim.mlx5.layout.Wqe;
import io.verbatim.softnic.model.DeviceFault;
import io.verbatim.softnic.model.ReceiveDescriptor;
import io.verbatim.uverbs.layout.ReceiveCounter;
import io.verbatim.uverbs.layout.ScatterList;
import java.lang.foreign.MemorySegment;

/** The adapter's side of a queue pair's own receive ring, which may have no slots. */
final class ReceiveRing {
    private final MemorySegment ring;
    private final MemorySegment record;
    private final int stride;
    private int fetched;

    ReceiveRing(MemorySegment ring, MemorySegment record, int stride) {
        this.ring = ring;
        this.record = record;
        this.stride = stride;
    }

    /** The receives that a doorbell record shows beyond those fetched. */
    static int waiting(MemorySegment record, int fetched, long slots) {
        int waiting = (ReceiveCounter.get(record) - fetched) & Wqe.COUNTER_MASK;
        if (waiting > slots) {
            throw new DeviceFault(
                    "A doorbell record announces %d new receives in a queue of %d".formatted(waiting, slots));
        }
        return waiting;
    }

    static void decodeScatterList(MemorySegment ring, long from, long to, ReceiveDescriptor receive) {
        for (long at = from; at < to && !ScatterList.isTerminator(ring, at); at += ScatterList.ENTRY_SIZE) {
            receive.addBuffer(ScatterList.address(ring, at), ScatterList.length(ring, at), ScatterList.key(ring, at));
        }
    }

    boolean fetch(ReceiveDescriptor receive) {
        if (stride == 0 || waiting(record, fetched, ring.byteSize() / stride) == 0) {
            return false;
        }
        long at = ((long) fetched * stride) & (ring.byteSize() - 1);
        decodeScatterList(ring, at, at + stride, receive);
        receive.tag(fetched);
        fetched = (fetched + 1) & Wqe.COUNTER_MASK;
        return true;
    }

    void rewind() {
        fetched = 0;
    }
}
