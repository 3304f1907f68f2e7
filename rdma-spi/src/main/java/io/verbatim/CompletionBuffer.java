package io.verbatim;

import io.verbatim.VerbsException.Reason;
import io.verbatim.spi.CompletionSink;
import io.verbatim.spi.QueuePairOwner;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Completions that have left the driver and not yet reached a handler. Filling it frees the requests' slots.
 *
 * <p>Everything here runs under the completion queue's lock, except {@link #take}, which the one delivering thread
 * calls for entries that it saw under that lock.
 */
final class CompletionBuffer implements CompletionSink {
    static final int BATCH = 32;
    private static final int UNKNOWN_OPERATION = -1;

    private volatile Completion[] entries = grown(new Completion[0], BATCH);
    private int next;
    private int end;
    private @Nullable VerbsException fault;

    int size() {
        return end - next;
    }

    /** Starts again at the first entry. Only when it is empty and no handler holds a view. */
    void rewind() {
        next = 0;
        end = 0;
    }

    Completion take() {
        return entries[next++];
    }

    /** Throws once for each time that the driver broke its contract. */
    void throwFault() {
        VerbsException found = fault;
        if (found != null) {
            fault = null;
            throw found;
        }
    }

    boolean holdsAnyOf(QueuePair queuePair) {
        for (int i = next; i < end; i++) {
            if (isOwn(entries[i], queuePair)) {
                return true;
            }
        }
        return false;
    }

    void discardAllOf(QueuePair queuePair) {
        for (int i = next; i < end; i++) {
            if (isOwn(entries[i], queuePair)) {
                entries[i].discarded = true;
            }
        }
    }

    @Override
    public void sent(QueuePairOwner owner, int ticket, Operation operation, int length) {
        Completion completion = retireSend((QueuePairLink) owner, ticket, CompletionStatus.SUCCESS);
        if (completion != null) {
            completion.operationOrdinal = operation.ordinal();
            completion.length = length;
        }
    }

    @Override
    public void received(QueuePairOwner owner, int ticket, Operation operation, int length, int immediateOrKey) {
        Completion completion = retireReceive((QueuePairLink) owner, ticket);
        if (completion != null) {
            completion.operationOrdinal = operation.ordinal();
            completion.length = length;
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
        QueuePairLink link = (QueuePairLink) owner;
        Completion completion = receive ? retireReceive(link, ticket) : retireSend(link, ticket, status);
        if (completion != null) {
            completion.statusCode = status.code();
            completion.operationOrdinal = UNKNOWN_OPERATION;
            completion.length = 0;
            completion.detail = vendorCode;
            link.queuePair.control.onFailure(completion);
        }
    }

    /** Returns null if the application is not to see it. */
    private @Nullable Completion retireSend(QueuePairLink owner, int lowBits, CompletionStatus status) {
        QueuePair queuePair = owner.queuePair;
        SendQueue queue = queuePair.sends;
        int ticket = queue.widen(lowBits);
        if (!queue.isIssued(ticket)) {
            return notOutstanding(owner, "send", lowBits);
        }
        if (queuePair.control.drain.isActive()) {
            handBackUnsignaled(owner, ticket);
        }
        if (queue.isProbe(ticket)) {
            queue.tail(ticket + 1);
            queue.probeCompleted();
            queuePair.control.onProbeCompleted(status);
            return null;
        }
        Completion completion = append(owner, false);
        completion.id = queue.id(ticket);
        queue.tail(ticket + 1);
        return completion;
    }

    /** Requests that a later completion retires had succeeded, or they would have had completions of their own. */
    private void handBackUnsignaled(QueuePairLink owner, int before) {
        SendQueue queue = owner.queuePair.sends;
        for (int ticket = queue.tail(); ticket != before; ticket++) {
            Completion completion = append(owner, false);
            completion.id = queue.id(ticket);
            completion.operationOrdinal = UNKNOWN_OPERATION;
            completion.length = 0;
        }
    }

    private @Nullable Completion retireReceive(QueuePairLink owner, int lowBits) {
        Completion completion = append(owner, true);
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
    private Completion append(QueuePairLink owner, boolean receive) {
        Completion[] all = entries;
        if (end == all.length) {
            all = grown(all, 2 * end);
            entries = all;
        }
        Completion completion = all[end++];
        if (completion.owner != owner) {
            completion.owner = owner;
        }
        completion.receive = receive;
        completion.statusCode = 0;
        completion.discarded = false;
        return completion;
    }

    private @Nullable Completion notOutstanding(QueuePairLink owner, String kind, int ticket) {
        fault = new VerbsException(Reason.DEVICE_FAILURE, "The device completed " + kind + " ticket " + ticket + " of "
                + owner.queuePair + ", which is not outstanding. This is a fault of the provider or the device.");
        return null;
    }

    /** A shared queue's receive is not the queue pair's own: its buffer must get back to the application. */
    private static boolean isOwn(Completion completion, QueuePair queuePair) {
        return !completion.discarded && completion.queuePair().equals(queuePair)
                && !(completion.receive && queuePair.sharedReceives != null);
    }

    private static Completion[] grown(Completion[] old, int length) {
        Completion[] all = Arrays.copyOf(old, length);
        for (int i = old.length; i < length; i++) {
            all[i] = new Completion();
        }
        return all;
    }
}
