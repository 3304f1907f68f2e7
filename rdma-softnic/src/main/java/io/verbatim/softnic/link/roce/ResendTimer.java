package io.verbatim.softnic.link.roce;

import io.verbatim.softnic.adapter.Scheduler;
import io.verbatim.softnic.adapter.Scheduler.Timer;
import java.util.concurrent.TimeUnit;

/**
 * Says when an answer is overdue by the connection's own round trips. The acknowledgement timeout has to outlast a
 * peer's longest stall, since it spends the retry budget; waiting that long for each lost packet would be slow. The
 * requester's lock guards it.
 */
final class ResendTimer {
    private static final long SHORTEST_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    private static final long FIRST_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
    private static final long LONGEST_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final int ROUND_TRIPS_TO_WAIT = 3;
    /** A measurement moves the average by one part in this many. */
    private static final int SMOOTHING = 8;
    private static final long NONE = Long.MAX_VALUE;

    private final Timer timer;
    private final Runnable onTimer;
    private long roundTripNanos;
    private long waitNanos = FIRST_NANOS;
    private volatile long deadline;
    private boolean running;
    private long timedPacket = NONE;
    private long timedSince;

    /** @param onTimer takes the lock and asks {@link #hasExpired} */
    ResendTimer(Scheduler scheduler, Runnable onTimer) {
        this.onTimer = onTimer;
        timer = scheduler.newTimer(this::look);
    }

    /** A busy sender holds its lock nearly all the time, and would have to wake whoever waits for it again and again. */
    private void look() {
        long left = deadline - System.nanoTime();
        if (left > 0) {
            timer.runWithin(left);
        } else {
            onTimer.run();
        }
    }

    /** Starts waiting, unless that is under way. */
    void start() {
        if (!running) {
            running = true;
            deadline = System.nanoTime() + waitNanos;
            timer.runWithin(waitNanos);
        }
    }

    /** Notes a packet that asks for an answer and was never sent before, so that the answer can be timed. */
    void time(long packet) {
        if (timedPacket == NONE) {
            timedPacket = packet;
            timedSince = System.nanoTime();
        }
    }

    /** The packets before this one have arrived. The wait is over, until the next {@link #start}. */
    void progressed(long unanswered) {
        running = false;
        if (unanswered > timedPacket) {
            long measured = System.nanoTime() - timedSince;
            roundTripNanos = roundTripNanos == 0 ? measured : roundTripNanos + (measured - roundTripNanos) / SMOOTHING;
            waitNanos = Math.clamp(roundTripNanos * ROUND_TRIPS_TO_WAIT, SHORTEST_NANOS, LONGEST_NANOS);
            timedPacket = NONE;
        }
    }

    /** Also gives up timing, since an answer could now be to either copy of a packet. */
    void stop() {
        running = false;
        timedPacket = NONE;
    }

    /** If so, the next wait is twice as long. */
    boolean hasExpired() {
        long left = deadline - System.nanoTime();
        if (running && left > 0) {
            timer.runWithin(left);
        } else if (running) {
            waitNanos = Math.min(waitNanos * 2, LONGEST_NANOS);
            return true;
        }
        return false;
    }
}
