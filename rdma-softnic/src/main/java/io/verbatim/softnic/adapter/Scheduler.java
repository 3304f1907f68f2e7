package io.verbatim.softnic.adapter;

import java.time.Duration;
import java.util.PriorityQueue;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A device's one thread, which runs its timers and otherwise sleeps. Setting a timer allocates nothing. */
public final class Scheduler {
    private static final Logger LOG = LoggerFactory.getLogger(Scheduler.class);
    private static final Duration LONGEST_STOP = Duration.ofSeconds(5);

    private final PriorityQueue<Timer> pending = new PriorityQueue<>(
            (first, second) -> Long.signum(first.deadline - second.deadline));
    private final Thread thread;
    private volatile boolean stopped;

    /** An action that can be set to run again and again. */
    public final class Timer {
        private final Runnable action;
        private long deadline;
        private boolean set;

        private Timer(Runnable action) {
            this.action = action;
        }

        /** Runs the action after the delay, or sooner if it was set for sooner: the action checks what is due. */
        public void runWithin(long delayNanos) {
            long wanted = System.nanoTime() + delayNanos;
            synchronized (pending) {
                if (set && deadline - wanted <= 0) {
                    return;
                }
                cancel();
                deadline = wanted;
                set = true;
                pending.add(this);
                if (!equals(pending.peek())) {
                    return;
                }
            }
            LockSupport.unpark(thread);
        }

        /** An action that has been taken up already still runs. */
        public void cancel() {
            synchronized (pending) {
                if (set) {
                    set = false;
                    pending.remove(this);
                }
            }
        }
    }

    Scheduler(String device) {
        thread = Thread.ofPlatform().name("verbatim-" + device).daemon().inheritInheritableThreadLocals(false)
                .unstarted(this::run);
    }

    /** The action runs on the device's thread with no lock held, and must not block. */
    public Timer newTimer(Runnable action) {
        return new Timer(action);
    }

    void start() {
        thread.start();
    }

    void stop() {
        stopped = true;
        LockSupport.unpark(thread);
        try {
            thread.join(LONGEST_STOP);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void run() {
        while (!stopped) {
            Timer due = awaitTimer();
            try {
                if (due != null) {
                    due.action.run();
                }
            } catch (RuntimeException failure) {
                LOG.error("A timer of the software adapter failed", failure);
            }
        }
    }

    private @Nullable Timer awaitTimer() {
        long delay;
        synchronized (pending) {
            Timer first = pending.peek();
            delay = first == null ? Long.MAX_VALUE : first.deadline - System.nanoTime();
            if (first != null && delay <= 0) {
                first.set = false;
                return pending.poll();
            }
        }
        LockSupport.parkNanos(this, delay);
        Thread.interrupted(); // A stray interrupt would turn every later park into a spin.
        return null;
    }
}
