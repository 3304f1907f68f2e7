package io.verbatim;

import io.verbatim.VerbsException.Reason;
import io.verbatim.spi.CompletionQueueDriver;
import io.verbatim.spi.CompletionQueueOwner;
import io.verbatim.spi.CompletionQueueSetup;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Where requests end ({@code ibv_cq}). Completions reach handlers in order, on one thread at a time: while one thread
 * is delivering, another's {@code poll} finds nothing. Closing it closes the queue pairs that report to it.
 *
 * <p>Its device owns it. Thread-safe, unless made {@link CompletionQueueSpec#withoutLocks() without locks}. Calls throw
 * {@code CLOSED} once it is closed, and {@code DEVICE_FAILURE} if it has overrun or the device reports what was never
 * posted.
 */
public final class CompletionQueue implements AutoCloseable {
    /** What {@link #deliver} answers while another thread is delivering. */
    static final int BUSY = -1;
    /** That thread may leave completions behind for which no notification comes, so a waiter looks again this soon. */
    static final long BUSY_RETRY_NANOS = 1_000_000;
    private static final VarHandle DELIVERER = Handles.field(MethodHandles.lookup(), "deliverer", long.class);

    final CompletionQueueDriver driver;
    final Lifetime lifetime;
    final Signal signal = new Signal();
    final CompletionBuffer buffer;
    final CompletionBudget budget;
    private final Device device;
    private final int capacity;
    /** The id of the thread whose handler is running, or 0. Set under the lock, and cleared without it. */
    @SuppressWarnings("UnusedVariable") // Read through DELIVERER.
    private long deliverer;
    private volatile boolean closed;
    private volatile boolean overrun;
    private final AtomicBoolean armedByCaller = new AtomicBoolean();
    private final AtomicBoolean notificationPending = new AtomicBoolean();

    CompletionQueue(Device device, CompletionQueueSpec spec) {
        this.device = device;
        capacity = spec.capacity();
        buffer = new CompletionBuffer(!spec.singleThreaded());
        budget = new CompletionBudget(spec);
        // Polling frees a work queue's slots before the driver has given the entries back to the device, and another
        // thread may post into them at once. So the device needs room for one more batch than can be outstanding.
        long entries = Math.min(device.capabilities().limit(Limit.COMPLETIONS),
                (long) capacity + (spec.overcommit() ? 0 : CompletionBuffer.BATCH));
        CompletionQueueSetup setup = CompletionQueueSetup.of((int) entries, new Events());
        driver = device.driver.createCompletionQueue(spec.singleThreaded() ? setup.withoutLocks() : setup);
        lifetime = device.lifetime.dependent(this, Lifetime.Stage.COMPLETION_QUEUE, this::release);
    }

    public Device device() {
        return device;
    }

    /** As it was asked for. The device may hold more. */
    public int capacity() {
        return capacity;
    }

    /** Like {@link #poll(CompletionHandler, int)}, with the capacity as the limit. */
    public int poll(CompletionHandler handler) {
        return poll(handler, capacity);
    }

    /**
     * Gives the handler at most {@code limit} completions, without waiting ({@code ibv_poll_cq}). If it throws, that
     * completion counts as delivered, and the later ones stay for the next poll.
     *
     * @return how many were delivered
     */
    public int poll(CompletionHandler handler, int limit) {
        if (limit <= 0) {
            throw Require.invalid("The limit is " + limit + ", but must be at least 1.");
        }
        return Math.max(0, deliver(handler, limit));
    }

    /**
     * Like {@link #poll(CompletionHandler)}, but sleeps until there is a completion. It arms the queue as it needs.
     *
     * @return how many were delivered; 0 if none came in time
     */
    public int await(CompletionHandler handler, Duration timeout) throws InterruptedException {
        return await(handler, capacity, timeout);
    }

    /** Like {@link #await(CompletionHandler, Duration)}, for at most {@code limit} completions. */
    public int await(CompletionHandler handler, int limit, Duration timeout) throws InterruptedException {
        int delivered = poll(handler, limit);
        long deadline = delivered > 0 ? 0 : Deadline.after(timeout);
        while (delivered == 0 && !Deadline.passed(deadline)) {
            delivered = awaitOnce(handler, limit, deadline);
        }
        return delivered;
    }

    /**
     * Takes exactly the next {@code count} completions, for a caller that only needs to know that they succeeded.
     *
     * @throws VerbsException {@code REQUEST_FAILED} at the first that did not, or {@code TIMED_OUT}; the requests
     *     that are left stay outstanding
     */
    public void awaitSuccess(int count, Duration timeout) throws InterruptedException {
        long deadline = Deadline.after(timeout);
        for (int left = Require.range("The count", count, 0, Integer.MAX_VALUE); left > 0;) {
            int delivered = poll(Completion::requireSuccess, left);
            if (delivered == 0 && Deadline.passed(deadline)) {
                throw new VerbsException(Reason.TIMED_OUT, "Only " + (count - left) + " of " + count + " completions"
                        + " reached " + this + " in time. Check that the peer runs, and that sends are signaled().");
            }
            left -= delivered > 0 ? delivered : awaitOnce(Completion::requireSuccess, left, deadline);
        }
    }

    /**
     * Asks for one notification when the next completion arrives ({@code ibv_req_notify_cq}). Completions that are
     * there already may cause none, so poll once more after arming. {@link #await} and {@link Poller} do all this.
     */
    public void arm() {
        armedByCaller.set(true);
        armDriver(false);
    }

    /** Like {@link #arm()}, but only for a failure or a receive whose sender marked it solicited. */
    public void armSolicited() {
        armedByCaller.set(true);
        armDriver(true);
    }

    /**
     * Takes the notification that {@link #arm()} asked for ({@code ibv_get_cq_event}). It needs no acknowledgement.
     *
     * @return false if none came in time
     */
    public boolean awaitNotification(Duration timeout) throws InterruptedException {
        long deadline = Deadline.after(timeout);
        while (true) {
            long seen = signal.generation();
            requireOpen();
            if (notificationPending.getAndSet(false)) {
                return true;
            }
            if (Deadline.passed(deadline)) {
                return false;
            }
            signal.await(seen, deadline);
        }
    }

    @Override
    public void close() {
        lifetime.close();
    }

    @Override
    public String toString() {
        return "a completion queue of " + device;
    }

    boolean isClosed() {
        return closed;
    }

    /** Delivers what is there, or else sleeps until something changes. It may well return 0. */
    int awaitOnce(CompletionHandler handler, int limit, long deadline) throws InterruptedException {
        long seen = signal.generation();
        armDriver(false);
        int delivered = deliver(handler, limit);
        if (delivered > 0) {
            return delivered;
        }
        if (overrun) {
            throw new VerbsException(Reason.DEVICE_FAILURE, "Cannot wait on " + this + ": it has overrun its capacity"
                    + " of " + capacity + ", and completions were lost. Close it, and make the next one larger.");
        }
        signal.await(seen, delivered == BUSY ? Math.min(deadline, Deadline.now() + BUSY_RETRY_NANOS) : deadline);
        return poll(handler, limit);
    }

    /** Returns how many were delivered, or {@link #BUSY}. */
    int deliver(CompletionHandler handler, int limit) {
        return limit <= CompletionBuffer.BATCH ? deliverBatch(handler, limit, true) : deliverBatches(handler, limit);
    }

    void armDriver(boolean solicitedOnly) {
        buffer.lock();
        try {
            requireOpen();
            driver.arm(solicitedOnly);
        } finally {
            buffer.unlock();
        }
    }

    /** Moves what the device has completed into the buffer, where handlers find it later. */
    void collect() {
        boolean found = false;
        buffer.lock();
        try {
            if (buffer.size() == 0 && (long) DELIVERER.getAcquire(this) == 0) {
                buffer.rewind();
            }
            for (int left = closed ? 0 : driver.capacity(); left > 0; left -= CompletionBuffer.BATCH) {
                int polled = driver.poll(buffer, CompletionBuffer.BATCH);
                found |= polled > 0;
                if (polled < CompletionBuffer.BATCH) {
                    break;
                }
            }
        } finally {
            buffer.unlock();
        }
        if (found) {
            signal.raise();
        }
    }

    private int deliverBatches(CompletionHandler handler, int limit) {
        int delivered = deliverBatch(handler, CompletionBuffer.BATCH, true);
        for (int last = delivered; last == CompletionBuffer.BATCH && delivered < limit;) {
            last = Math.max(0, deliverBatch(handler, Math.min(limit - delivered, CompletionBuffer.BATCH), false));
            delivered += last;
        }
        return delivered;
    }

    /** Returns 0 only if the queue is empty, since a waiter then sleeps. */
    private int deliverBatch(CompletionHandler handler, int wanted, boolean first) {
        while (true) {
            int ready;
            Completion[] entries;
            buffer.lock();
            try {
                if (closed || (long) DELIVERER.getAcquire(this) != 0) {
                    return first ? cannotDeliver() : 0;
                }
                ready = buffer.fill(driver, wanted);
                if (ready <= 0) {
                    return 0;
                }
                entries = buffer.entries();
                deliverer = Thread.currentThread().threadId();
            } finally {
                buffer.unlock();
            }
            int delivered = handOver(handler, entries, ready);
            if (delivered > 0) {
                return delivered;
            }
        }
    }

    private int handOver(CompletionHandler handler, Completion[] entries, int ready) {
        try {
            return buffer.handOver(handler, entries, ready);
        } finally {
            DELIVERER.setRelease(this, 0L);
        }
    }

    private int cannotDeliver() {
        requireOpen();
        if ((long) DELIVERER.getAcquire(this) == Thread.currentThread().threadId()) {
            throw new VerbsException(Reason.INVALID_STATE, "A completion handler cannot poll the queue that called it."
                    + " Return from the handler first.");
        }
        return BUSY;
    }

    private void requireOpen() {
        if (closed) {
            throw Failures.closed(this);
        }
    }

    private void release() {
        buffer.lock();
        closed = true;
        buffer.discardAll();
        buffer.unlock();
        signal.raise();
        driver.close();
    }

    private final class Events implements CompletionQueueOwner {
        @Override
        public void notified() {
            if (armedByCaller.getAndSet(false)) {
                notificationPending.set(true);
            }
            signal.raise();
        }

        @Override
        public void raise(AsyncEvent.Type type) {
            if (type == AsyncEvent.Type.COMPLETION_QUEUE_ERROR) {
                overrun = true;
            }
            device.raise(new AsyncEvent(type, CompletionQueue.this, 0));
            signal.raise();
        }
    }
}
