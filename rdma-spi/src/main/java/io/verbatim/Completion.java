package io.verbatim;

import io.verbatim.VerbsException.Reason;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The end of one request ({@code ibv_wc}): a reused view, valid only while its handler runs.
 *
 * <p>Its completion queue owns it, and only the handler's thread may read it: {@link #copy()} what is needed later. A failed
 * request is a completion like any other, and throws ({@code REQUEST_FAILED}) only through {@link #requireSuccess()}
 * and {@link #operation()}.
 */
public final class Completion {
    private static final Operation[] OPERATIONS = Operation.values();
    // What it is, in one word: it takes one store, where an enum's reference would also cost a GC barrier.
    private static final int OPERATION_MASK = 0xff;
    private static final int NO_OPERATION = OPERATION_MASK;
    private static final int RECEIVE = 1 << 8;
    private static final int DISCARDED = 1 << 9;
    private static final int STATUS_SHIFT = 16;

    @Nullable
    SendQueue owner;
    long id;
    private int kind;
    int length;
    /** The immediate, the invalidated key, or the vendor's error code. */
    int detail;
    int sourceQueuePair;
    int sourceLid;
    int serviceLevel;
    boolean routingHeader;

    Completion() {
    }

    /** The id of the request. */
    public long id() {
        return id;
    }

    public QueuePair queuePair() {
        return Objects.requireNonNull(owner).queuePair;
    }

    /** What was given to {@link QueuePair#attach}. */
    public @Nullable Object attachment() {
        return queuePair().attachment();
    }

    /** Whether the request was a receive, and not one of the send queue. Known for failures too. */
    public boolean isReceive() {
        return (kind & RECEIVE) != 0;
    }

    public CompletionStatus status() {
        return isSuccess() ? CompletionStatus.SUCCESS : CompletionStatus.ofCode(kind >>> STATUS_SHIFT);
    }

    public boolean isSuccess() {
        return kind >>> STATUS_SHIFT == 0;
    }

    /** Throws unless it succeeded, with the status in words and, for a flush, what failed the queue pair. */
    public void requireSuccess() {
        if (!isSuccess()) {
            throw failure();
        }
    }

    /**
     * What was done: for a receive, the peer's send or write with immediate. Devices do not tell it for a failed
     * request, nor for an unsignalled one that a drain hands back; this then throws.
     */
    public Operation operation() {
        if ((kind & OPERATION_MASK) == NO_OPERATION) {
            requireSuccess();
            throw new VerbsException(Reason.INVALID_STATE, "The operation of an unsignalled request is not known.");
        }
        return OPERATIONS[kind & OPERATION_MASK];
    }

    /** The bytes received (on UD with the 40 of the header), read or fetched. Otherwise 0. */
    public int length() {
        return length;
    }

    public boolean hasImmediate() {
        return isReceive() && isSuccess() && operation().hasImmediate();
    }

    /** The peer's immediate; 0 unless {@link #hasImmediate()}. */
    public int immediate() {
        return hasImmediate() ? detail : 0;
    }

    public boolean hasInvalidatedKey() {
        return isReceive() && isSuccess() && operation() == Operation.SEND_WITH_INVALIDATE;
    }

    /** The key that the peer's send revoked; 0 unless {@link #hasInvalidatedKey()}. */
    public int invalidatedKey() {
        return hasInvalidatedKey() ? detail : 0;
    }

    /** The device's own code for a failure; 0 on success. */
    public int vendorCode() {
        return isSuccess() ? 0 : detail;
    }

    /** For a received datagram: the sender's queue pair. Otherwise 0, like the three below. */
    public int sourceQueuePair() {
        return isReceive() ? sourceQueuePair : 0;
    }

    /** For a datagram received on InfiniBand: the sender's LID. */
    public int sourceLid() {
        return isReceive() ? sourceLid : 0;
    }

    public int serviceLevel() {
        return isReceive() ? serviceLevel : 0;
    }

    /** For a received datagram: whether its first 40 bytes hold a routing header. */
    public boolean hasRoutingHeader() {
        return isReceive() && routingHeader;
    }

    /** A copy that stays valid, for any thread. Nothing detects a view that is kept: it shows a later completion. */
    public Completion copy() {
        Completion copy = new Completion();
        copy.owner = owner;
        copy.id = id;
        copy.kind = kind;
        copy.length = length;
        copy.detail = detail;
        copy.sourceQueuePair = sourceQueuePair;
        copy.sourceLid = sourceLid;
        copy.serviceLevel = serviceLevel;
        copy.routingHeader = routingHeader;
        return copy;
    }

    @Override
    public String toString() {
        return (isReceive() ? "receive " : "send ") + id + " on " + queuePair() + ": " + status();
    }

    void succeeded(boolean receive, Operation operation, int bytes) {
        kind = (receive ? RECEIVE : 0) | operation.ordinal();
        length = bytes;
    }

    /** For a request of which the device tells no more than the status. */
    void ended(boolean receive, CompletionStatus status, int vendorCode) {
        kind = (receive ? RECEIVE : 0) | NO_OPERATION | status.code() << STATUS_SHIFT;
        length = 0;
        detail = vendorCode;
    }

    /** Its queue pair was reset or closed before it could be delivered. */
    void discard() {
        kind |= DISCARDED;
    }

    boolean isDiscarded() {
        return (kind & DISCARDED) != 0;
    }

    VerbsException failure() {
        VerbsException first = status() == CompletionStatus.WR_FLUSH_ERR ? queuePair().control.causeOfFlush() : null;
        return new VerbsException(Reason.REQUEST_FAILED,
                (isReceive() ? "Receive " : "Request ") + id + " on " + queuePair()
                        + " ended with " + status() + ": " + status().meaning()
                        + (detail == 0 ? "." : " (vendor code 0x" + Integer.toHexString(detail) + ").")
                        + (first == null ? "" : " The first cause: " + first.getMessage()),
                first);
    }
}
