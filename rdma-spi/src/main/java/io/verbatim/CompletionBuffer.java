package io.verbatim;

import io.verbatim.VerbsException.Reason;
import io.verbatim.spi.CompletionQueueDriver;
import io.verbatim.spi.CompletionSink;
import io.verbatim.spi.QueuePairOwner;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Completions that have left the driver and not yet reached a handler. Filling it frees the requests' slots.
 *
 * <p>Everything here runs under its lock, which is the completion queue's, except {@link #handOver}.
 */
final class CompletionBuffer extends QueueLock implements CompletionSink {
    static final int BATCH = 32;

    private Completion[] entries = grown(new Completion[0], BATCH);
    /** A row of completions that starts the buffer has only their ids here. The first entry is the view of them all. */
    private final long[] rowIds = new long[BATCH];
    private int rowEnd;
    private int next;
    private int end;
    private @Nullable VerbsException fault;

    CompletionBuffer(boolean locked) {
        super(locked);
    }

    /** Read it under the lock, for {@link #handOver}. If the buffer grows later, the entries stay the same objects. */
    Completion[] entries() {
        return entries;
    }

    int size() {
        return end - next;
    }

    /** Starts again at the first entry. Only when it is empty and no handler holds a view. */
    void rewind() {
        rowEnd = 0;
        next = 0;
        end = 0;
    }

    /**
     * Gives the handler the next {@code ready} entries, and returns how many it got. For the one delivering thread,
     * which saw that many under the lock and now holds none, so that the handler may post and close.
     */
    int handOver(CompletionHandler handler, Completion[] seen, int ready) {
        int index = next;
        int stop = index + ready;
        if (ready == 1 && index >= rowEnd) {
            return handOver(handler, seen[index], index) ? 1 : 0;
        }
        int delivered = 0;
        Completion view = seen[0];
        long[] ids = rowIds;
        for (int rowStop = Math.min(stop, rowEnd); index < rowStop; index++) {
            view.id = ids[index];
            delivered += handOver(handler, view, index) ? 1 : 0;
        }
        for (; index < stop; index++) {
            delivered += handOver(handler, seen[index], index) ? 1 : 0;
        }
        return delivered;
    }

    private boolean handOver(CompletionHandler handler, Completion completion, int index) {
        next = index + 1;
        if (completion.isDiscarded()) {
            return false;
        }
        SendQueue owner = Objects.requireNonNull(completion.owner);
        if (owner.needsAttention) {
            owner.queuePair.control.attendNow();
        }
        handler.onCompletion(completion);
        return true;
    }

    /**
     * Polls until it holds {@code wanted} entries or the driver has no more, and returns how many of them it has. It
     * throws once for each time that the driver broke its contract. Only while no handler holds a view.
     */
    int fill(CompletionQueueDriver driver, int wanted) {
        // Past the end only if two threads have polled a queue without locks, which must fail and not hang.
        if (next >= end) {
            rewind();
            if (driver.poll(this, wanted) == end && fault == null) {
                return end;
            }
        }
        // Rare: a handler threw and left some, or the driver's count included probes, which are not kept.
        int missing = wanted - size();
        while (missing > 0 && driver.poll(this, missing) == missing) {
            missing = wanted - size();
        }
        VerbsException found = fault;
        if (found != null) {
            fault = null;
            throw found;
        }
        return Math.min(size(), wanted);
    }

    boolean holdsAnyOf(QueuePair queuePair) {
        for (int i = next; i < end; i++) {
            if (isOwn(entry(i), queuePair)) {
                return true;
            }
        }
        return false;
    }

    void discardAll() {
        for (int i = next; i < end; i++) {
            entry(i).discard();
        }
    }

    void discardAllOf(QueuePair queuePair) {
        for (int i = next; i < end; i++) {
            if (isOwn(entry(i), queuePair)) {
                entry(i).discard();
            }
        }
    }

    @Override
    public void sent(QueuePairOwner owner, int ticket, Operation operation, int length) {
        Completion completion = retireSend((SendQueue) owner, ticket, CompletionStatus.SUCCESS);
        if (completion != null) {
            completion.succeeded(false, operation, length);
        }
    }

    @Override
    public void sentInARow(QueuePairOwner owner, int firstTicket, int count, Operation operation) {
        SendQueue queue = (SendQueue) owner;
        boolean unusual = queue.isDraining() || queue.isProbing();
        int first = queue.widen(firstTicket);
        if (unusual || end != 0 || count <= 1 || count > BATCH || !queue.isIssued(first + count - 1)) {
            CompletionSink.super.sentInARow(owner, firstTicket, count, operation);
            return;
        }
        append(queue).succeeded(false, operation, 0);
        queue.copyIds(first, count, rowIds);
        rowEnd = count;
        end = count;
        queue.tail(first + count);
    }

    @Override
    public void received(QueuePairOwner owner, int ticket, Operation operation, int length, int immediateOrKey) {
        Completion completion = retireReceive((SendQueue) owner, ticket);
        if (completion != null) {
            completion.succeeded(true, operation, length);
            completion.detail = immediateOrKey;
        }
    }

    @Override
    public void datagramSource(int queuePair, int lid, int serviceLevel, boolean hasRoutingHeader) {
        if (fault == null) {
            Completion completion = entries[end - 1];
            completion.sourceQueuePair = queuePair;
            completion.sourceLid = lid;
            completion.serviceLevel = serviceLevel;
            completion.routingHeader = hasRoutingHeader;
        }
    }

    @Override
    public void failed(QueuePairOwner owner, boolean receive, int ticket, CompletionStatus status, int vendorCode) {
        SendQueue queue = (SendQueue) owner;
        Completion completion = receive ? retireReceive(queue, ticket) : retireSend(queue, ticket, status);
        if (completion != null) {
            completion.ended(receive, status, vendorCode);
            queue.queuePair.control.onFailure(completion);
        }
    }

    private Completion entry(int index) {
        return entries[index < rowEnd ? 0 : index];
    }

    /** Returns null if the application is not to see it. */
    private @Nullable Completion retireSend(SendQueue queue, int lowBits, CompletionStatus status) {
        // Read first, since the JIT must read every other field again after these.
        boolean draining = queue.isDraining();
        boolean probing = queue.isProbing();
        int ticket = queue.widen(lowBits);
        if (!queue.isIssued(ticket)) {
            return notOutstanding(queue, "send", lowBits);
        }
        if (draining) {
            handBackUnsignaled(queue, ticket);
        }
        if (probing && ticket == queue.probeTicket()) {
            queue.tail(ticket + 1);
            queue.probeCompleted();
            queue.queuePair.control.onProbeCompleted(status);
            return null;
        }
        Completion completion = append(queue);
        completion.id = queue.id(ticket);
        queue.tail(ticket + 1);
        return completion;
    }

    /** Requests that a later completion retires had succeeded, or they would have had completions of their own. */
    private void handBackUnsignaled(SendQueue queue, int before) {
        for (int ticket = queue.tail(); ticket != before; ticket++) {
            Completion completion = append(queue);
            completion.id = queue.id(ticket);
            completion.ended(false, CompletionStatus.SUCCESS, 0);
        }
    }

    private @Nullable Completion retireReceive(SendQueue owner, int lowBits) {
        Completion completion = append(owner);
        completion.sourceQueuePair = 0;
        completion.sourceLid = 0;
        completion.serviceLevel = 0;
        completion.routingHeader = false;
        SharedReceiveQueue shared = owner.queuePair.sharedReceives;
        if (shared == null) {
            ReceiveQueue queue = owner.queuePair.receives;
            int ticket = queue.widen(lowBits);
            if (queue.isIssued(ticket)) {
                completion.id = queue.id(ticket);
                queue.tail(ticket + 1);
                return completion;
            }
        } else if (shared.retire(lowBits, completion)) {
            return completion;
        }
        end--;
        return notOutstanding(owner, "receive", lowBits);
    }

    @SuppressWarnings("ReferenceEquality") // Storing the same reference again would cost a GC barrier.
    private Completion append(SendQueue owner) {
        Completion[] all = entries;
        if (end == all.length) {
            all = grown(all, 2 * end);
            entries = all;
        }
        Completion completion = all[end++];
        if (completion.owner != owner) {
            completion.owner = owner;
        }
        return completion;
    }

    private @Nullable Completion notOutstanding(SendQueue owner, String kind, int ticket) {
        fault = new VerbsException(Reason.DEVICE_FAILURE, "The device completed " + kind + " ticket " + ticket + " of "
                + owner.queuePair + ", which is not outstanding. This is a fault of the provider or the device.");
        return null;
    }

    /** A shared queue's receive is not the queue pair's own: its buffer must get back to the application. */
    private static boolean isOwn(Completion completion, QueuePair queuePair) {
        return !completion.isDiscarded() && completion.queuePair().equals(queuePair)
                && !(completion.isReceive() && queuePair.sharedReceives != null);
    }

    private static Completion[] grown(Completion[] old, int length) {
        Completion[] all = Arrays.copyOf(old, length);
        for (int i = old.length; i < length; i++) {
            all[i] = new Completion();
        }
        return all;
    }
}
