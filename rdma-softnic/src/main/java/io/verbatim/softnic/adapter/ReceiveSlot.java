package io.verbatim.softnic.adapter;

import io.verbatim.AsyncEvent;
import io.verbatim.CompletionStatus;
import io.verbatim.softnic.adapter.Scheduler.Timer;
import io.verbatim.softnic.model.QueuePairModel;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The one receive that a responder holds at a time: its fetch, completion and flush. The responder's lock guards it. */
final class ReceiveSlot {
    private static final long FIRST_LOOK_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    private static final long SLOWEST_LOOK_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    /** Far more than a ring holds: it ends the flush of a broken ring that always looks valid. */
    private static final int MOST_FLUSHES = 1 << 22;

    final ReceiveEntry entry = new ReceiveEntry();
    private final SoftQueuePair queuePair;
    private final QueuePairModel rings;
    private final @Nullable SoftSharedQueue shared;
    private final Timer lookAgain;
    private boolean held;
    private boolean broken;
    private boolean lastReported;
    private boolean hasDoorbell;
    private long lookNanos = FIRST_LOOK_NANOS;
    private long completed;

    ReceiveSlot(SoftQueuePair queuePair, Runnable flush) {
        this.queuePair = queuePair;
        rings = queuePair.parts.model();
        shared = queuePair.parts.sharedReceives();
        lookAgain = queuePair.adapter.scheduler().newTimer(flush);
    }

    boolean isHeld() {
        return held;
    }

    /** Fetches a receive, unless one is left over from a message that never ended. Returns whether it has one. */
    boolean hold() {
        if (!held && !broken) {
            entry.clear();
            try {
                held = shared == null ? rings.fetchReceive(entry) : shared.fetch(entry);
            } catch (RuntimeException fault) {
                broken = true;
                queuePair.fault(fault);
            }
        }
        return held;
    }

    /** Returns false if the entry could not be written, which has failed the queue pair. */
    boolean complete(CompletionStatus status) {
        held = false;
        entry.fail(status);
        if (status == CompletionStatus.SUCCESS) {
            completed++;
        } else {
            queuePair.adapter
                    .count(status == CompletionStatus.WR_FLUSH_ERR
                            ? Counter.REQUESTS_FLUSHED
                            : Counter.REQUESTS_FAILED);
        }
        try {
            if (queuePair.parts.receiveCompletions().add(rings, entry)) {
                return true;
            }
            queuePair.fail(AsyncEvent.Type.QUEUE_PAIR_FATAL);
        } catch (RuntimeException fault) {
            queuePair.fault(fault);
        }
        return false;
    }

    /** The receives of a shared queue stay for its other queue pairs. */
    void flush() {
        for (int i = 0; i < MOST_FLUSHES && (held || (shared == null && hold())); i++) {
            complete(CompletionStatus.WR_FLUSH_ERR);
            lookNanos = FIRST_LOOK_NANOS;
        }
        if (shared != null) {
            if (!lastReported) {
                lastReported = true;
                queuePair.raise(AsyncEvent.Type.LAST_RECEIVE_REACHED);
            }
        } else if (!hasDoorbell && !broken) {
            // Some drivers post a receive by writing memory alone, and it must be flushed all the same.
            lookAgain.runWithin(lookNanos);
            lookNanos = Math.min(lookNanos * 2, SLOWEST_LOOK_NANOS);
        }
    }

    /** For receives that completed without it. */
    void countCompleted(int receives) {
        completed += receives;
    }

    void promiseDoorbells() {
        hasDoorbell = true;
    }

    void reset() {
        held = false;
        broken = false;
        lastReported = false;
        lookNanos = FIRST_LOOK_NANOS;
        lookAgain.cancel();
    }

    void publishCounts() {
        queuePair.adapter.count(Counter.RECEIVES_COMPLETED, completed);
        completed = 0;
    }
}
