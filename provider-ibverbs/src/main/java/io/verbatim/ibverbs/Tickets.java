package io.verbatim.ibverbs;

/** How far one work queue's requests have been posted and reported, for a device that leaves some unflushed. */
final class Tickets {
    /** Guarded by the work queue's lock. */
    private int nextToPost;
    private int signaledEnd;
    /** Written under the completion queue's lock. A stale value only makes up flushes that are then dropped. */
    private volatile int nextToReport;

    void posted(int firstTicket, int count) {
        nextToPost = firstTicket + count;
    }

    /** Notes that the request with this ticket gets a completion even if it succeeds. */
    void signaled(int ticket) {
        signaledEnd = ticket + 1;
    }

    /** Whether the application waits for a completion that has not been reported. */
    boolean awaitsCompletion() {
        return signaledEnd - nextToReport > 0;
    }

    /** Returns false for a request that has been reported already. */
    boolean report(int ticket) {
        if (ticket - nextToReport < 0) {
            return false;
        }
        nextToReport = ticket + 1;
        return true;
    }

    /** Flushes each request that has not been reported. */
    void flush(IbverbsCompletionQueue completions, IbverbsQueuePair queuePair, boolean receive) {
        int first = nextToReport;
        completions.flush(queuePair, receive, first, nextToPost - first);
    }
}
