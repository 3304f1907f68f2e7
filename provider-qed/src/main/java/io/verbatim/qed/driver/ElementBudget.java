package io.verbatim.qed.driver;

import io.verbatim.qed.layout.SendWqe;
import io.verbatim.spi.SendWork;
import io.verbatim.uverbs.driver.Sizes;

/**
 * Counts the free elements of a send ring that is too small for its depth in WQEs of the largest size. Linux always
 * asks for one that is large enough. Used by posters only.
 */
final class ElementBudget {
    private final int capacity;
    /** By ticket: the elements ever used before that request. */
    private final int[] starts;
    private int used;

    ElementBudget(int capacity, int depth) {
        this.capacity = capacity;
        starts = new int[Sizes.powerOfTwo(depth)];
    }

    /** Like the stock driver, it wants room for the largest WQE before each request. */
    boolean fits(SendWork[] requests, int count, int firstTicket, int retired) {
        // A slot that is being reused has been retired, even if the poller has yet to say so.
        int outstanding = Math.min(firstTicket - retired, starts.length);
        int free = capacity - (outstanding == 0 ? 0 : used - starts[slot(firstTicket - outstanding)]);
        if (free >= count * SendWqe.MAX_ELEMENTS) {
            return true;
        }
        for (int i = 0; i < count - 1; i++) {
            free -= WqeEncoder.sizeOf(requests[i]);
        }
        return free >= SendWqe.MAX_ELEMENTS;
    }

    void take(int ticket, int elements) {
        starts[slot(ticket)] = used;
        used += elements;
    }

    private int slot(int ticket) {
        return ticket & (starts.length - 1);
    }
}
