package io.verbatim;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * The ids of a work queue's outstanding requests. Posters own the head, under the queue's lock; the poller owns the
 * tail, under the completion queue's.
 */
class TicketRing {
    private static final VarHandle HEAD = Handles.field(MethodHandles.lookup(), "head", int.class);
    private static final VarHandle TAIL = Handles.field(MethodHandles.lookup(), "tail", int.class);

    private final long[] ids;
    @SuppressWarnings("UnusedVariable") // Accessed through HEAD.
    private int head;
    @SuppressWarnings("UnusedVariable") // Accessed through TAIL.
    private int tail;

    TicketRing(int depth) {
        ids = new long[depth <= 1 ? 1 : Integer.highestOneBit(depth - 1) << 1];
    }

    /** The next ticket to be issued. */
    final int head() {
        return (int) HEAD.getAcquire(this);
    }

    /** Moved before the driver is called, since another thread may poll the completion at once. */
    final void head(int ticket) {
        HEAD.setRelease(this, ticket);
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

    /** Restores the high bits of a ticket that a driver gave back. */
    final int widen(int lowBits) {
        int oldest = tail();
        return oldest + ((lowBits - oldest) & (ids.length - 1));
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
