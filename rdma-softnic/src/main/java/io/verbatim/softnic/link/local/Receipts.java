package io.verbatim.softnic.link.local;

import io.verbatim.softnic.adapter.Adapter;
import io.verbatim.softnic.adapter.SendEntry;
import io.verbatim.softnic.adapter.SoftQueuePair;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The quiet requests of a route that are under way, oldest first. The responder answers one only if it does not accept
 * it, so its having released the frame with no answer is the acknowledgement. That costs it no store to a cache line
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
    private final long[] sequences = new long[CAPACITY];
    private final AtomicInteger added = new AtomicInteger();
    private final AtomicInteger settled = new AtomicInteger();
    /** The end of the newest frame whose request is signalled. It is only a hint, so it may be stale. */
    private long lastAwaited;

    Receipts(Adapter adapter) {
        this.adapter = adapter;
    }

    /** Comes before the frame is published. Returns false if there is no room, and it must ask for an answer. */
    boolean add(long end, int queuePair, int connection, SendEntry request) {
        int next = added.getPlain();
        if (next - settled.getAcquire() == CAPACITY) {
            return false;
        }
        int slot = next & (CAPACITY - 1);
        ends[slot] = end;
        senders[slot] = Frame.pair(queuePair, connection);
        sequences[slot] = request.sequence();
        if (request.signaled()) {
            lastAwaited = end;
        }
        added.setRelease(next + 1);
        return true;
    }

    /** Whether there are any; unless {@code all} count, any that stand before a completion. */
    boolean areDue(boolean all) {
        int oldest = settled.getPlain();
        return oldest != added.get() && (all || ends[oldest & (CAPACITY - 1)] <= lastAwaited);
    }

    /** Takes note of an answer. The frames before its request were accepted, or their answers would have come first. */
    void answered(long requestEnd) {
        settle(requestEnd - 1);
        int oldest = settled.getPlain();
        if (oldest != added.getAcquire() && ends[oldest & (CAPACITY - 1)] == requestEnd) {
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
                acknowledge(senders[slot], sequences[slot]);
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
