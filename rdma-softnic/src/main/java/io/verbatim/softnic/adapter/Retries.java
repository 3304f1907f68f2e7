package io.verbatim.softnic.adapter;

import io.verbatim.ConnectionOptions;
import io.verbatim.internal.TimerCodes;
import io.verbatim.softnic.adapter.Scheduler.Timer;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A reliable requester's two retry budgets and their timer. The requester's lock guards it. */
final class Retries {
    private static final Logger LOG = LoggerFactory.getLogger(Retries.class);
    private static final long WARN_AFTER_NANOS = TimeUnit.SECONDS.toNanos(1);
    /** An endless wait for a receive slows down with its age, so that it costs no processor time to speak of. */
    private static final long SLOWEST_ENDLESS_RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
    private static final int AGE_PER_DELAY = 8;
    private static final long[] RNR_DELAY_NANOS = IntStream.range(0, 32)
            .mapToLong(code -> TimerCodes.rnrDelay(code).toNanos()).toArray();

    enum Waiting {
        FOR_NOTHING, FOR_ANSWER, FOR_RECEIVE
    }

    private final SoftQueuePair queuePair;
    private final Timer timer;
    private Waiting waiting = Waiting.FOR_NOTHING;
    private long deadline;
    /** Whether the timer will fire by {@link #timerDue}, which spares most waits the scheduler's lock. */
    private boolean timerSet;
    private long timerDue;
    private int retries;
    private long rnrRetries;
    private long firstRefusal;
    private boolean warned;

    Retries(SoftQueuePair queuePair, Runnable onTimer) {
        this.queuePair = queuePair;
        timer = queuePair.adapter.scheduler().newTimer(onTimer);
    }

    boolean isPaused() {
        return waiting == Waiting.FOR_RECEIVE;
    }

    /** The peer has taken something new, which refills both budgets. */
    void progressed() {
        if (waiting != Waiting.FOR_NOTHING) { // Storing the same reference again would cost a GC barrier.
            waiting = Waiting.FOR_NOTHING;
        }
        retries = 0;
        rnrRetries = 0;
    }

    void stop() {
        progressed();
        timer.cancel();
        timerSet = false;
    }

    /** Starts the acknowledgement timeout, unless a wait is under way. */
    void expectAnswer() {
        long timeout = queuePair.attributes().ackTimeoutNanos();
        if (waiting == Waiting.FOR_NOTHING && timeout > 0) {
            await(Waiting.FOR_ANSWER, timeout);
        }
    }

    /** Returns false if the budget is spent. */
    boolean spendRetry() {
        waiting = Waiting.FOR_NOTHING;
        return retries++ < queuePair.attributes().retryCount();
    }

    /** Pauses for the delay that the peer asked for, or returns false if the budget is spent. */
    boolean spendRnrRetry(int timerCode) {
        int budget = queuePair.attributes().rnrRetryCount();
        boolean endless = budget == ConnectionOptions.RNR_RETRY_FOREVER;
        if (!endless && rnrRetries >= budget) {
            return false;
        }
        long now = System.nanoTime();
        if (rnrRetries++ == 0) {
            firstRefusal = now;
        }
        long age = now - firstRefusal;
        if (age >= WARN_AFTER_NANOS && !warned) {
            warned = true;
            LOG.warn("A send on {} has waited a second for its peer to post a receive (RNR), and holds up the requests"
                    + " behind it. Post receives before the peer sends. This is said once for each queue pair.",
                    queuePair);
        }
        long slowdown = endless ? Math.min(age / AGE_PER_DELAY, SLOWEST_ENDLESS_RETRY_NANOS) : 0;
        retries = 0;
        await(Waiting.FOR_RECEIVE, Math.max(RNR_DELAY_NANOS[timerCode], slowdown));
        return true;
    }

    /** Called when the timer fires: says which wait has ended, if any. The timer is not moved as answers come. */
    Waiting expired() {
        timerSet = false;
        Waiting ended = waiting;
        long left = deadline - System.nanoTime();
        if (ended != Waiting.FOR_NOTHING && left > 0) {
            setTimer(left);
            return Waiting.FOR_NOTHING;
        }
        waiting = Waiting.FOR_NOTHING;
        return ended;
    }

    private void await(Waiting what, long nanos) {
        waiting = what;
        deadline = System.nanoTime() + nanos;
        if (!timerSet || timerDue - deadline > 0) {
            setTimer(nanos);
        }
    }

    private void setTimer(long nanos) {
        timerSet = true;
        timerDue = deadline;
        timer.runWithin(nanos);
    }
}
