package io.verbatim;

import io.verbatim.VerbsException.Reason;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/**
 * Lets one thread serve many completion queues, listeners, connections and devices, of any providers. Handlers run on
 * the thread that polls, one thread at a time; any thread may register, wake and close. An object can be registered
 * with one poller at a time, and leaves it when it is closed. Closing a poller closes nothing that it watches.
 *
 * <p>The caller closes it. Registering what a poller watches already, or polling while a poll runs, throws
 * {@code BUSY}. A poll also throws what a handler or a watched object throws; see {@link Registration#onFailure}.
 */
public final class Poller implements AutoCloseable {
    /** An object's place in a poller. */
    public static final class Registration {
        private final Watch watch;

        private Registration(Watch watch) {
            this.watch = watch;
        }

        /** Stops watching; the events stay with the object. From another thread, a running round may still deliver. */
        public void cancel() {
            watch.cancel();
        }

        /**
         * From now on, a {@link VerbsException} of this object or of its handler cancels the registration and goes to
         * {@code handler}, on the polling thread. Without this, the poll throws it and cannot say whose it was.
         */
        public Registration onFailure(Consumer<VerbsException> handler) {
            watch.failureHandler = handler;
            return this;
        }
    }

    /** With more active watches than this, visiting the idle ones costs more than their notifications would. */
    private static final int CROWD = 16;

    private final Object monitor = new Object();
    // Guarded by the monitor.
    private final Set<Watch> watches = new HashSet<>();
    private final ArrayDeque<Watch> signalled = new ArrayDeque<>();
    private long registered;
    private volatile boolean anySignalled;
    private volatile boolean woken;
    private volatile boolean closed;
    // For the polling thread only.
    private final AtomicBoolean polling = new AtomicBoolean();
    private final ArrayDeque<Watch> active = new ArrayDeque<>();
    private final TreeSet<Watch> timers = new TreeSet<>(
            Comparator.comparingLong((Watch watch) -> watch.scheduled).thenComparingLong(watch -> watch.order));

    private Poller() {
    }

    public static Poller open() {
        return new Poller();
    }

    /** The poller arms the queue when it is about to sleep, and also when it is one of many and has long been idle. */
    public Registration register(CompletionQueue queue, CompletionHandler handler) {
        queue.lifetime.requireOpen();
        return add(queue, Watches.of(this, queue, handler));
    }

    /**
     * The handler must answer each request, at once or later; if it throws first, the request is rejected. If the
     * listener fails, polling throws why.
     */
    public Registration register(Listener listener, Consumer<ConnectionRequest> handler) {
        listener.lifetime.requireOpen();
        return add(listener, Watches.of(this, listener.requests, request -> request.handTo(handler)));
    }

    /**
     * Events from before the registration are delivered too. This does not {@link Connection#start() start} the
     * connection, which leaves the poller when it has ended.
     */
    public Registration register(Connection connection, ConnectionHandler handler) {
        return add(connection, Watches.of(this, connection, handler));
    }

    /** For the device's asynchronous events. */
    public Registration register(Device device, Consumer<AsyncEvent> handler) {
        device.lifetime.requireOpen();
        return add(device, Watches.of(this, device.events, handler));
    }

    /**
     * Runs the handlers of what is ready, without waiting, for a thread that spins. A handler's
     * exception ends the call, and loses no other event.
     *
     * @return how many events were delivered
     */
    public int poll() {
        enter();
        try {
            return round(false);
        } finally {
            polling.setRelease(false);
        }
    }

    /**
     * Like {@link #poll()}, but sleeps until there is an event or a {@link #wakeup()}. Throws if the poller is
     * closed meanwhile.
     *
     * @return how many events were delivered; 0 after a wake-up or the timeout
     */
    public int await(Duration timeout) throws InterruptedException {
        enter();
        try {
            int delivered = round(false);
            long deadline = delivered > 0 ? 0 : Deadline.after(timeout);
            while (delivered == 0 && !woken && !Deadline.passed(deadline)) {
                delivered = round(true);
                if (delivered == 0) {
                    sleep(timers.isEmpty() ? deadline : Math.min(deadline, timers.first().scheduled));
                    delivered = round(false);
                }
            }
            if (woken) {
                woken = false;
            }
            return delivered;
        } finally {
            polling.setRelease(false);
        }
    }

    /** Makes the running {@link #await} return, or else the next one. */
    public void wakeup() {
        synchronized (monitor) {
            woken = true;
            monitor.notifyAll();
        }
    }

    @Override
    public void close() {
        synchronized (monitor) {
            closed = true;
            List.copyOf(watches).forEach(this::cancel);
            monitor.notifyAll();
        }
    }

    @Override
    public String toString() {
        return "the poller";
    }

    void signal(Watch watch) {
        synchronized (monitor) {
            if (!watch.signalled) {
                watch.signalled = true;
                signalled.add(watch);
                anySignalled = true;
                monitor.notifyAll();
            }
        }
    }

    void cancel(Watch watch) {
        synchronized (monitor) {
            if (watches.remove(watch)) {
                watch.cancelled = true;
                watch.source.detach();
                // So that the polling thread drops its timer.
                signal(watch);
            }
        }
    }

    private Registration add(Object subject, Watch watch) {
        synchronized (monitor) {
            requireOpen();
            if (!watch.source.attach(watch)) {
                throw new VerbsException(Reason.BUSY, "Cannot register " + subject + ": a poller watches it already."
                        + " Cancel that registration first.");
            }
            watch.order = registered++;
            watches.add(watch);
            signal(watch);
        }
        return new Registration(watch);
    }

    /** Visits each active watch once. An idle completion queue stays active until the round before a sleep arms it. */
    private int round(boolean beforeSleep) {
        if (anySignalled) {
            takeSignalled();
        }
        while (!timers.isEmpty() && Deadline.passed(timers.first().scheduled)) {
            Watch watch = timers.removeFirst();
            watch.scheduled = Deadline.NEVER;
            activate(watch);
        }
        int delivered = 0;
        boolean crowded = active.size() > CROWD;
        for (int left = active.size(); left > 0; left--) {
            Watch watch = active.remove();
            watch.active = false;
            // It stays set if the handler throws, so that what is left comes in the next round.
            watch.again = true;
            try {
                delivered += watch.cancelled ? 0 : watch.visit(beforeSleep || (crowded && watch.isLongIdle()));
            } finally {
                reschedule(watch);
            }
        }
        return delivered;
    }

    private void takeSignalled() {
        synchronized (monitor) {
            anySignalled = false;
            for (Watch watch; (watch = signalled.poll()) != null;) {
                watch.signalled = false;
                activate(watch);
            }
        }
    }

    private void reschedule(Watch watch) {
        boolean cancelled = watch.cancelled;
        if (watch.again && !cancelled) {
            activate(watch);
        }
        long due = cancelled ? Deadline.NEVER : watch.due;
        if (due != watch.scheduled) {
            timers.remove(watch);
            watch.scheduled = due;
            if (due != Deadline.NEVER) {
                timers.add(watch);
            }
        }
    }

    private void activate(Watch watch) {
        if (!watch.active) {
            watch.active = true;
            active.add(watch);
        }
    }

    private void sleep(long until) throws InterruptedException {
        Deadline.checkInterrupt();
        synchronized (monitor) {
            for (long left; !anySignalled && !woken && !closed && (left = until - Deadline.now()) > 0;) {
                TimeUnit.NANOSECONDS.timedWait(monitor, left);
            }
        }
        requireOpen();
    }

    private void enter() {
        requireOpen();
        if (!polling.compareAndSet(false, true)) {
            throw new VerbsException(Reason.BUSY, "The poller is being polled already, by another thread or by the"
                    + " caller of this handler. Give each thread a poller of its own.");
        }
    }

    private void requireOpen() {
        if (closed) {
            throw Failures.closed(this);
        }
    }
}
