package io.verbatim.softnic.link.local;

import io.verbatim.softnic.adapter.Adapter;
import io.verbatim.softnic.adapter.SoftQueuePair;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The quiet frames of a route that are under way, oldest first. The responder answers one only if it does not accept all
 * of it, so its having released the frame with no answer is the acknowledgement. That costs it no store to a cache line
 * which this side is watching, unless a completion is awaited.
 *
 * <p>The route's monitor guards adding, and the turn of {@link Progress} the rest.
 */
final class Receipts {
    private static final int CAPACITY = 2048;

    private final Adapter adapter;
    /** Each frame's end in the ring. */
    private final long[] ends = new long[CAPACITY];
    /** The queue pair's number and its connection. */
    private final long[] senders = new long[CAPACITY];
    /** Of the frame's first request, and how many it has. */
    private final long[] sequences = new long[CAPACITY];
    private final byte[] counts = new byte[CAPACITY];
    private final AtomicInteger added = new AtomicInteger();
    private final AtomicInteger settled = new AtomicInteger();
    /** The end of the newest frame with a signalled request. It is only a hint, so it may be stale. */
    private long lastAwaited;

    Receipts(Adapter adapter) {
        this.adapter = adapter;
    }

    /** If not, a request must ask for an answer. */
    boolean hasRoom() {
        return added.getPlain() - settled.getAcquire() < CAPACITY;
    }

    /** Comes before the frame of so many requests is shown. */
    void add(long end, RequestFrame frame, long firstSequence, int count, boolean signaled) {
        int next = added.getPlain();
        int slot = next & (CAPACITY - 1);
        ends[slot] = end;
        senders[slot] = Frame.pair(frame.source, frame.connection);
        sequences[slot] = firstSequence;
        counts[slot] = (byte) count;
        if (signaled) {
            lastAwaited = end;
        }
        added.setRelease(next + 1);
    }

    /** Whether there are any; unless {@code all} count, any that stand before a completion. */
    boolean areDue(boolean all) {
        int oldest = settled.getPlain();
        return oldest != added.get() && (all || ends[oldest & (CAPACITY - 1)] <= lastAwaited);
    }

    /** Takes note of an answer. The frames before its request were accepted, or their answers would have come first. */
    void answered(long requestEnd, long acceptedInFrame) {
        settle(requestEnd - 1);
        int oldest = settled.getPlain();
        int slot = oldest & (CAPACITY - 1);
        if (oldest != added.getAcquire() && ends[slot] == requestEnd) {
            if (acceptedInFrame >= counts[slot]) {
                throw new PeerFault("it answered request " + acceptedInFrame + " of a frame of " + counts[slot]);
            }
            if (acceptedInFrame > 0) {
                acknowledge(senders[slot], sequences[slot] + acceptedInFrame - 1);
            }
            settled.setRelease(oldest + 1);
        }
    }

    /** Acknowledges the frames up to a position, whose answers have all been taken. Returns whether there were any. */
    boolean settle(long position) {
        int first = settled.getPlain();
        int end = added.getAcquire();
        int next = first;
        while (next != end && ends[next & (CAPACITY - 1)] <= position) {
            int slot = next++ & (CAPACITY - 1);
            int following = next & (CAPACITY - 1);
            if (next == end || ends[following] > position || senders[following] != senders[slot]) {
                acknowledge(senders[slot], sequences[slot] + counts[slot] - 1);
            }
        }
        settled.setRelease(next);
        return next != first;
    }

    private void acknowledge(long sender, long sequence) {
        SoftQueuePair queuePair = adapter.queuePair((int) sender);
        if (queuePair != null && queuePair.channel() instanceof ConnectedChannel channel) {
            channel.acknowledged(Frame.high(sender), sequence);
        }
    }
}
