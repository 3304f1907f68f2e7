package io.verbatim;

import io.verbatim.VerbsException.Reason;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The end of one request ({@code ibv_wc}): a reused view, valid only while its handler runs. */
public final class Completion {
    private static final Operation[] OPERATIONS = Operation.values();

    @Nullable
    QueuePairLink owner;
    long id;
    boolean receive;
    /** Enums are kept as numbers, since storing a reference costs a GC barrier. */
    int statusCode;
    int operationOrdinal;
    int length;
    /** The immediate, the invalidated key, or the vendor's error code. */
    int detail;
    int sourceQueuePair;
    int sourceLid;
    int serviceLevel;
    boolean routingHeader;
    /** Its queue pair was reset or closed before it could be delivered. */
    boolean discarded;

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
        return receive;
    }

    public CompletionStatus status() {
        return isSuccess() ? CompletionStatus.SUCCESS : CompletionStatus.ofCode(statusCode);
    }

    public boolean isSuccess() {
        return statusCode == 0;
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
        if (operationOrdinal < 0) {
            requireSuccess();
            throw new VerbsException(Reason.INVALID_STATE, "The operation of an unsignalled request is not known.");
        }
        return OPERATIONS[operationOrdinal];
    }

    /** The bytes received (on UD with the 40 of the header), read or fetched. Otherwise 0. */
    public int length() {
        return length;
    }

    public boolean hasImmediate() {
        return receive && isSuccess() && operation().hasImmediate();
    }

    /** The peer's immediate; 0 unless {@link #hasImmediate()}. */
    public int immediate() {
        return hasImmediate() ? detail : 0;
    }

    public boolean hasInvalidatedKey() {
        return receive && isSuccess() && operation() == Operation.SEND_WITH_INVALIDATE;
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
        return receive ? sourceQueuePair : 0;
    }

    /** For a datagram received on InfiniBand: the sender's LID. */
    public int sourceLid() {
        return receive ? sourceLid : 0;
    }

    public int serviceLevel() {
        return receive ? serviceLevel : 0;
    }

    /** For a received datagram: whether its first 40 bytes hold a routing header. */
    public boolean hasRoutingHeader() {
        return receive && routingHeader;
    }

    @Override
    public String toString() {
        return (receive ? "receive " : "send ") + id + " on " + queuePair() + ": " + status();
    }

    VerbsException failure() {
        VerbsException first = status() == CompletionStatus.WR_FLUSH_ERR ? queuePair().failure().orElse(null) : null;
        return new VerbsException(Reason.REQUEST_FAILED, (receive ? "Receive " : "Request ") + id + " on " + queuePair()
                + " ended with " + status() + ": " + status().meaning()
                + (detail == 0 ? "." : " (vendor code 0x" + Integer.toHexString(detail) + ").")
                + (first == null ? "" : " The first cause: " + first.getMessage()), first);
    }
}
