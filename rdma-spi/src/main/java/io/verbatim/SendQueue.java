package io.verbatim;

import io.verbatim.VerbsException.Reason;
import io.verbatim.spi.QueuePairDriver;
import io.verbatim.spi.QueuePairOwner;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The core's side of a send queue: checks requests, counts slots and hands batches to the driver.
 *
 * <p>The core itself may have one <em>probe</em> outstanding: an empty signalled request that no application sees. It
 * tests an idle peer, or marks the end of a drain.
 */
final class SendQueue extends TicketRing implements QueuePairOwner {
    final QueuePair queuePair;
    final QueuePairDriver driver;
    /** Whether the queue pair has work for the next thread that delivers one of its completions. */
    volatile boolean needsAttention;
    private final SendRules rules;
    private final int depth;
    private final boolean hasProbeSlot;
    private final int forcedFlags;
    private volatile boolean sendable;
    private SendFields[] batch = new SendFields[1];
    /** The ticket after the newest signalled request. */
    private int signaledEnd;
    private @Nullable AddressVector lastPath;
    private int probeTicket;
    private volatile boolean probing;
    private volatile boolean draining;

    /**
     * Also stands for the whole queue pair in its driver, which keeps the SPI's methods out of the application's type
     * and puts a completion one step from its id.
     *
     * @param creation creates the driver's queue pair for that owner
     */
    SendQueue(QueuePair queuePair, QueuePairLayout layout, SendRules rules,
            Function<QueuePairOwner, QueuePairDriver> creation) {
        super(layout.sizes().sendDepth(), !layout.singleThreaded());
        this.queuePair = queuePair;
        this.rules = rules;
        depth = layout.spec().sendDepth();
        hasProbeSlot = layout.sizes().sendDepth() > depth;
        forcedFlags = layout.signalAll() ? SendFields.SIGNALED : 0;
        driver = creation.apply(this);
    }

    @Override
    public void raise(AsyncEvent.Type type) {
        queuePair.control.onEvent(type);
    }

    /** Only a reset and a close take this away, and they hold the lock. */
    void setSendable(boolean sendable) {
        this.sendable = sendable;
    }

    boolean isDraining() {
        return draining;
    }

    void setDraining(boolean draining) {
        this.draining = draining;
    }

    boolean tryPost(SendRequest request) {
        SendFields fields = request.fields;
        refreshUnlessSendable();
        lock();
        try {
            boolean ready = sendable;
            int inUse = outstanding();
            stage(0, fields);
            if (!ready || inUse + 1 >= depth || !rules.isPlainAndValid(fields)) {
                return postStaged(1);
            }
            // What postStaged would do, without the loops: most posts come this way.
            int ticket = head();
            id(ticket, fields.id);
            return handToDriver(ticket, 1, isSignaled(fields) ? 1 : 0);
        } finally {
            unlock();
        }
    }

    boolean tryPost(SendRequest[] requests, int count) {
        Batches.checkCount(count, requests.length, depth);
        refreshUnlessSendable();
        lock();
        try {
            if (count > batch.length) {
                batch = Arrays.copyOf(batch, Math.min(depth, 2 * count));
            }
            int first = head();
            if (count > 0 && sendable && first - tail() + count < depth && stagePlain(requests, count, first)) {
                return handToDriver(first, count, lastSignaled(count));
            }
            for (int i = 0; i < count; i++) {
                stage(i, requests[i].fields);
            }
            return postStaged(count);
        } finally {
            unlock();
        }
    }

    int freeSlots() {
        // Read before the tail, which the poller moves first: the answer can then err only by using the probe's slot.
        int spare = probing && hasProbeSlot ? 1 : 0;
        return Math.clamp((long) depth + spare - outstanding(), 0, depth);
    }

    /** Outstanding requests of the application's. Exact under the completion queue's lock. */
    int outstandingRequests() {
        return outstanding() - (probing ? 1 : 0);
    }

    /** Whether the newest request might never get a completion of its own. */
    boolean endsUnsignaled() {
        return outstanding() > 0 && signaledEnd != head();
    }

    /** The path of the newest datagram. */
    @Nullable
    AddressVector lastPath() {
        return lastPath;
    }

    boolean awaitsCompletion() {
        return signaledEnd - tail() > 0;
    }

    /** Returns false if there is a probe already, or no room. */
    boolean tryProbe(SendRequest probe) {
        lock();
        try {
            int ticket = head();
            if (probing || outstanding() >= depth + (hasProbeSlot ? 1 : 0)) {
                return false;
            }
            stage(0, probe.signaled().fields);
            probeTicket = ticket;
            probing = true;
            boolean posted = false;
            try {
                posted = handToDriver(ticket, 1, 1);
            } finally {
                if (!posted) {
                    probing = false;
                }
            }
            return posted;
        } finally {
            unlock();
        }
    }

    boolean isProbing() {
        return probing;
    }

    int probeTicket() {
        return probeTicket;
    }

    void probeCompleted() {
        probing = false;
    }

    @Override
    void reset() {
        super.reset();
        signaledEnd = 0;
        probing = false;
    }

    @SuppressWarnings("ReferenceEquality") // Storing the same reference again would cost a GC barrier.
    private void stage(int index, SendFields request) {
        if (batch[index] != request) {
            batch[index] = request;
        }
    }

    /** Stages, checks and numbers a batch in one pass, if each request is plain. The slots must be free. */
    private boolean stagePlain(SendRequest[] requests, int count, int first) {
        for (int i = 0; i < count; i++) {
            SendFields request = requests[i].fields;
            if (!rules.isPlainAndValid(request)) {
                return false;
            }
            id(first + i, request.id);
            stage(i, request);
        }
        return true;
    }

    /** The number, from 1, of the last signalled one among the staged requests, or else 0. */
    private int lastSignaled(int count) {
        int number = count;
        while (number > 0 && !isSignaled(batch[number - 1])) {
            number--;
        }
        return number;
    }

    private boolean postStaged(int count) {
        if (!sendable) {
            throw queuePair.control.notSendable();
        }
        SendFields[] requests = batch;
        boolean plain = true;
        for (int i = 0; i < count; i++) {
            if (!rules.isPlainAndValid(requests[i])) {
                plain = false;
                check(i, count);
            }
        }
        int signaledCount = lastSignaled(count);
        int first = head();
        if (count == 0 || (first - tail() + count >= depth && !fitsNearlyFullQueue(count, signaledCount > 0))) {
            return count == 0;
        }
        for (int i = 0; i < count; i++) {
            id(first + i, requests[i].id);
        }
        if (!handToDriver(first, count, signaledCount)) {
            return false;
        }
        if (!plain) {
            notePosted(count);
        }
        return true;
    }

    /** A connection manager may have moved the queue pair on. Asking takes the control lock, so it comes first. */
    private void refreshUnlessSendable() {
        if (!sendable) {
            queuePair.state();
        }
    }

    private boolean isSignaled(SendFields request) {
        return ((request.flags | forcedFlags) & SendFields.SIGNALED) != 0;
    }

    /** Of the staged requests, the last signalled one is number {@code signaledCount}, or there is none. */
    private boolean handToDriver(int first, int count, int signaledCount) {
        boolean posted = false;
        head(first + count);
        try {
            posted = driver.postSend(batch, count, first);
        } finally {
            if (!posted) {
                head(first);
            } else if (signaledCount > 0) {
                signaledEnd = first + signaledCount;
            }
        }
        return posted;
    }

    private void check(int index, int count) {
        SendFields request = batch[index];
        try {
            rules.check(request, driver);
        } catch (VerbsException refusal) {
            throw Batches.refused(request.describe(), index, count, queuePair, refusal);
        }
    }

    private boolean fitsNearlyFullQueue(int count, boolean signaled) {
        // Read first: if a completion is polled in between, the slots that it frees are seen below.
        boolean completionDue = awaitsCompletion() || queuePair.control.isFlushing();
        int free = freeSlots();
        if (!completionDue && (count > free || (count == free && !signaled))) {
            throw new VerbsException(Reason.INVALID_STATE, "Cannot post to " + queuePair + ": its send queue would be"
                    + " full of unsignalled requests, and could never drain, since only a completion frees slots."
                    + " Make at least one request in " + depth + " signaled(). Free slots: " + free + ".");
        }
        return count <= free;
    }

    private void notePosted(int count) {
        for (int i = 0; i < count; i++) {
            SendFields request = batch[i];
            if (request.operation == Operation.BIND_WINDOW) {
                request.binding().window.bindPosted(request.binding());
            } else if (request.has(SendFields.HAS_DESTINATION)) {
                lastPath = Objects.requireNonNull(request.destination).path();
            }
        }
    }
}
