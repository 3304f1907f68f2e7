package io.verbatim.mlx5.model;

import io.verbatim.softnic.model.DeviceFault;
import io.verbatim.softnic.model.ReceiveDescriptor;
import io.verbatim.softnic.model.SharedReceiveQueueModel;
import io.verbatim.uverbs.layout.ScatterList;
import io.verbatim.uverbs.layout.SharedReceiveLink;
import java.lang.foreign.MemorySegment;
import java.util.TreeMap;

/** The adapter's side of a shared receive queue. It starts at slot 0, and reads each slot's link as it takes the slot. */
final class SharedReceiveList implements SharedReceiveQueueModel {
    private final MemorySegment buffer;
    private final MemorySegment record;
    private final int stride;
    private final int slots;
    private final int number;
    /** How many of its queue pairs take payloads of each length in their CQEs. */
    private final TreeMap<Integer, Integer> captures = new TreeMap<>();
    /** A slot is fetched for any of them, so the shortest counts. */
    private volatile int capture;
    private int next;
    private int fetched;

    SharedReceiveList(MemorySegment buffer, MemorySegment record, int stride, int number) {
        this.buffer = buffer;
        this.record = record;
        this.stride = stride;
        this.number = number;
        slots = (int) (buffer.byteSize() / stride);
    }

    int number() {
        return number;
    }

    void attach(int payloadCapacity) {
        captures.merge(payloadCapacity, 1, Integer::sum);
        capture = captures.firstKey();
    }

    void detach(int payloadCapacity) {
        captures.computeIfPresent(payloadCapacity, (_, count) -> count == 1 ? null : count - 1);
        capture = captures.isEmpty() ? 0 : captures.firstKey();
    }

    @Override
    public int depth() {
        return slots - 1;
    }

    @Override
    public int buffers() {
        return (stride - SharedReceiveLink.SIZE) / ScatterList.ENTRY_SIZE;
    }

    @Override
    public int available() {
        return ReceiveRing.waiting(record, fetched, depth());
    }

    @Override
    public boolean fetchReceive(ReceiveDescriptor receive) {
        if (available() == 0) {
            return false;
        }
        long at = (long) next * stride;
        int link = SharedReceiveLink.next(buffer, at);
        if (link >= slots || link == next) {
            throw new DeviceFault("Slot %d of a shared receive queue with %d slots links to slot %d: %s".formatted(next,
                    slots, link, ScatterList.describe(buffer, at + SharedReceiveLink.SIZE, at + stride)));
        }
        ReceiveRing.decodeScatterList(buffer, at + SharedReceiveLink.SIZE, at + stride, receive);
        receive.captureUpTo(capture);
        receive.tag(next);
        next = link;
        fetched++;
        return true;
    }
}
