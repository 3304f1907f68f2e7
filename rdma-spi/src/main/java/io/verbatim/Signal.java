package io.verbatim;

import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Tells waiting threads and a {@link Poller} that an object changed. To lose no change, read {@link #generation()},
 * then look at the object, then {@link #await}.
 */
final class Signal {
    private long generation;
    private @Nullable Watch watch;

    synchronized long generation() {
        return generation;
    }

    void raise() {
        Watch watching;
        synchronized (this) {
            generation++;
            watching = watch;
            notifyAll();
        }
        if (watching != null) {
            watching.signal();
        }
    }

    /** Returns once the generation has moved on from {@code seen}, or the deadline has passed. */
    synchronized void await(long seen, long deadline) throws InterruptedException {
        Deadline.checkInterrupt();
        for (long left = deadline - Deadline.now(); generation == seen && left > 0; left = deadline - Deadline.now()) {
            TimeUnit.NANOSECONDS.timedWait(this, left);
        }
    }

    /** Returns false if another watch is attached. */
    synchronized boolean attach(Watch newWatch) {
        if (watch != null) {
            return false;
        }
        watch = newWatch;
        return true;
    }

    synchronized void detach() {
        watch = null;
    }
}
