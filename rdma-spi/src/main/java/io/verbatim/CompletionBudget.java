package io.verbatim;

import io.verbatim.VerbsException.Reason;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Counts the entries of a completion queue that its work queues could fill. Used under the control lock. */
final class CompletionBudget {
    private final CompletionQueueSpec spec;
    private final Map<SharedReceiveQueue, Integer> sharers = new HashMap<>();
    private long reserved;

    CompletionBudget(CompletionQueueSpec spec) {
        this.spec = spec;
    }

    /** Adds a queue pair's entries, and those of its shared queue unless another pair has brought them. */
    void reserve(long entries, @Nullable SharedReceiveQueue shared) {
        long needed = entries + (shared == null || sharers.containsKey(shared) ? 0 : shared.depth());
        if (reserved + needed > spec.capacity() && !spec.overcommit()) {
            // What fits an empty queue is refused because of load, which a server may answer by rejecting the peer.
            throw new VerbsException(needed > spec.capacity() ? Reason.INVALID_ARGUMENT : Reason.EXHAUSTED,
                    "The queue pair could overrun its completion queue: it needs " + needed + " entries (one for each"
                            + " request, and one for a keep-alive probe if that is on), and "
                            + (spec.capacity() - reserved) + " of " + spec.capacity() + " are not yet reserved. Make"
                            + " the completion queue larger or the work queues shallower, or create it with"
                            + " CompletionQueueSpec.withOvercommit().");
        }
        reserved += needed;
        if (shared != null) {
            sharers.merge(shared, 1, Integer::sum);
        }
    }

    void release(long entries, @Nullable SharedReceiveQueue shared) {
        reserved -= entries;
        if (shared != null && sharers.merge(shared, -1, Integer::sum) == 0) {
            sharers.remove(shared);
            reserved -= shared.depth();
        }
    }
}
