package io.verbatim.oracle.scenario;

import io.verbatim.oracle.kernel.Ring;

/** The ids and the free room of a send or receive queue, kept as the core keeps them. */
final class Slots {
    private final int depth;
    private final long[] ids;
    private int head;
    private int tail;

    Slots(int depth) {
        this.depth = depth;
        this.ids = new long[Ring.powerOfTwo(depth)];
    }

    int free() {
        return depth - (head - tail);
    }

    int nextTicket() {
        return head;
    }

    void add(long id) {
        ids[head++ & (ids.length - 1)] = id;
    }

    /** Frees the request with this ticket and those before it, and returns its id. */
    long retire(int ticket) {
        tail += ((ticket - tail) & (ids.length - 1)) + 1;
        return ids[ticket & (ids.length - 1)];
    }

    void clear() {
        head = 0;
        tail = 0;
    }
}
