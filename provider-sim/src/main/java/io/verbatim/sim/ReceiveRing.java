package io.verbatim.sim;

import static io.verbatim.sim.Words.high;
import static io.verbatim.sim.Words.pair;

import io.verbatim.softnic.adapter.PlainReceives;
import io.verbatim.softnic.model.ReceiveDescriptor;
import io.verbatim.softnic.model.SharedReceiveQueueModel;
import io.verbatim.spi.BufferList;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Posted receives, between one poster and one fetcher at a time. It cannot overflow: the core frees a slot only after
 * its completion, which comes after its fetch.
 */
final class ReceiveRing implements SharedReceiveQueueModel {
    /** A slot is a word of ticket and count, and for each buffer one of address and one of length and key. */
    private static final int WORDS_PER_BUFFER = 2;

    private final int depth;
    private final int buffers;
    private final int mask;
    private final int stride;
    private final long[] words;
    private final AtomicInteger posted = new AtomicInteger();
    private int fetched;

    ReceiveRing(int depth, int buffers) {
        this.depth = depth;
        this.buffers = buffers;
        int slots = slotsFor(depth);
        mask = slots - 1;
        stride = strideFor(buffers);
        words = new long[slots * stride];
    }

    static long bytesFor(int depth, int buffers) {
        return (long) slotsFor(depth) * strideFor(buffers) * Long.BYTES;
    }

    private static int strideFor(int buffers) {
        return 1 + buffers * WORDS_PER_BUFFER;
    }

    private static int slotsFor(int depth) {
        return depth <= 1 ? 1 : Integer.highestOneBit(depth - 1) << 1;
    }

    /** Writes request number {@code index} of a batch, which stays unseen until {@link #publish}. */
    void stage(int index, BufferList request, int ticket) {
        int at = ((posted.getPlain() + index) & mask) * stride;
        int count = request.bufferCount();
        words[at] = pair(ticket, count);
        if (count == 1) { // Setting the loop up would cost more than its body.
            stageBuffer(at + 1, request, 0);
        } else {
            for (int i = 0; i < count; i++) {
                stageBuffer(at + strideFor(i), request, i);
            }
        }
    }

    private void stageBuffer(int at, BufferList request, int buffer) {
        words[at] = request.address(buffer);
        words[at + 1] = pair(request.key(buffer), request.length(buffer));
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
        int at = (fetched++ & mask) * stride;
        int count = high(words[at]);
        int ticket = (int) words[at];
        receive.tag(ticket);
        if (count == 1) {
            fetchBuffer(at + 1, receive);
        } else {
            for (int i = 0; i < count; i++) {
                fetchBuffer(at + strideFor(i), receive);
            }
        }
        return true;
    }

    /** See {@link PlainReceives#length}, also for what follows. */
    int length(int receive) {
        int at = slotOf(receive);
        return high(words[at]) == 0 ? -1 : high(words[at + 2]);
    }

    long address(int receive) {
        return words[slotOf(receive) + 1];
    }

    int key(int receive) {
        return (int) words[slotOf(receive) + 2];
    }

    int ticket(int receive) {
        return (int) words[slotOf(receive)];
    }

    void skip(int receives) {
        fetched += receives;
    }

    private int slotOf(int receive) {
        return ((fetched + receive) & mask) * stride;
    }

    private void fetchBuffer(int at, ReceiveDescriptor receive) {
        receive.addBuffer(words[at], high(words[at + 1]), (int) words[at + 1]);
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
