package io.verbatim;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * The ids of a work queue's outstanding requests. Posters own the head, under the queue's lock; the poller owns the
 * tail, under the completion queue's.
 */
class TicketRing extends QueueLock {
    private static final VarHandle TAIL = Handles.field(MethodHandles.lookup(), "tail", int.class);

    private final long[] ids;
    /** A poller may read it plainly: it does so after a completion, which the doorbell ordered after the write. */
    private int head;
    private int tail;

    TicketRing(int depth, boolean locked) {
        super(locked);
        ids = new long[depth <= 1 ? 1 : Integer.highestOneBit(depth - 1) << 1];
    }

    /** The next ticket to be issued. */
    final int head() {
        return head;
    }

    /** Moved before the driver is called, since another thread may poll the completion at once. */
    final void head(int ticket) {
        head = ticket;
    }

    /** The oldest outstanding ticket. */
    final int tail() {
        return (int) TAIL.getAcquire(this);
    }

    /** Moved after the ids have been read, since a poster may overwrite them at once. */
    final void tail(int ticket) {
        TAIL.setRelease(this, ticket);
    }

    final int outstanding() {
        int oldest = tail();
        return head() - oldest;
    }

    final long id(int ticket) {
        return ids[ticket & (ids.length - 1)];
    }

    final void id(int ticket, long id) {
        ids[ticket & (ids.length - 1)] = id;
    }

    /** Copies the ids of outstanding tickets to the start of {@code target}. */
    final void copyIds(int first, int count, long[] target) {
        int from = first & (ids.length - 1);
        int beforeEnd = Math.min(count, ids.length - from);
        System.arraycopy(ids, from, target, 0, beforeEnd);
        if (beforeEnd < count) {
            System.arraycopy(ids, 0, target, beforeEnd, count - beforeEnd);
        }
    }

    /** Restores the high bits of a ticket that a driver gave back. For the poller. */
    final int widen(int lowBits) {
        return tail + ((lowBits - tail) & (ids.length - 1));
    }

    final boolean isIssued(int ticket) {
        return head() - ticket > 0;
    }

    /** Call it under both locks. */
    void reset() {
        head(0);
        tail(0);
    }
}
