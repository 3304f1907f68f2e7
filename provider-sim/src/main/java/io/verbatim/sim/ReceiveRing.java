package io.verbatim.sim;

import io.verbatim.softnic.model.ReceiveDescriptor;
import io.verbatim.softnic.model.SharedReceiveQueueModel;
import io.verbatim.spi.BufferList;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Posted receives, between one poster and one fetcher at a time. It cannot overflow: the core frees a slot only after
 * its completion, which comes after its fetch.
 */
final class ReceiveRing implements SharedReceiveQueueModel {
    private static final int SLOT_BYTES = 2 * Integer.BYTES;
    private static final int BUFFER_BYTES = Long.BYTES + 2 * Integer.BYTES;

    private final int depth;
    private final int buffers;
    private final int mask;
    private final int[] tickets;
    private final int[] counts;
    private final long[] addresses;
    private final int[] lengths;
    private final int[] keys;
    private final AtomicInteger posted = new AtomicInteger();
    private int fetched;

    ReceiveRing(int depth, int buffers) {
        this.depth = depth;
        this.buffers = buffers;
        int slots = slotsFor(depth);
        mask = slots - 1;
        tickets = new int[slots];
        counts = new int[slots];
        addresses = new long[slots * buffers];
        lengths = new int[slots * buffers];
        keys = new int[slots * buffers];
    }

    static long bytesFor(int depth, int buffers) {
        return slotsFor(depth) * (SLOT_BYTES + (long) buffers * BUFFER_BYTES);
    }

    private static int slotsFor(int depth) {
        return depth <= 1 ? 1 : Integer.highestOneBit(depth - 1) << 1;
    }

    /** Writes request number {@code index} of a batch, which stays unseen until {@link #publish}. */
    void stage(int index, BufferList request, int ticket) {
        int slot = (posted.getPlain() + index) & mask;
        tickets[slot] = ticket;
        counts[slot] = request.bufferCount();
        for (int i = 0; i < counts[slot]; i++) {
            addresses[slot * buffers + i] = request.address(i);
            lengths[slot * buffers + i] = request.length(i);
            keys[slot * buffers + i] = request.key(i);
        }
    }

    /** A volatile write: either a flush that is under way sees the receives, or the poster sees the ERROR state. */
    void publish(int count) {
        posted.set(posted.getPlain() + count);
    }

    /** Drops what is posted, while neither side runs. */
    void clear() {
        fetched = posted.get();
    }

    @Override
    public boolean fetchReceive(ReceiveDescriptor receive) {
        if (fetched == posted.get()) {
            return false;
        }
        int slot = fetched++ & mask;
        receive.tag(tickets[slot]);
        for (int i = slot * buffers; i < slot * buffers + counts[slot]; i++) {
            receive.addBuffer(addresses[i], lengths[i], keys[i]);
        }
        return true;
    }

    @Override
    public int available() {
        return posted.get() - fetched;
    }

    @Override
    public int depth() {
        return depth;
    }

    @Override
    public int buffers() {
        return buffers;
    }
}
