package io.verbatim.softnic.adapter;

import io.verbatim.Access;
import io.verbatim.AddressVector;
import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairChange.Attribute;
import io.verbatim.internal.TimerCodes;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What changes have set on a queue pair. Written under both of its locks, so either is enough to read it. */
public final class QueuePairAttributes {
    private final Set<Access> remoteAccess = EnumSet.noneOf(Access.class);
    private @Nullable AddressVector path;
    private int mtu;
    private int queueKey;
    private int remoteQueuePair;
    private int responderDepth;
    private int initiatorDepth;
    private int rnrTimer;
    private long ackTimeoutNanos;
    private int retryCount;
    private int rnrRetryCount;

    QueuePairAttributes() {
    }

    void apply(QueuePairChange change) {
        for (Attribute attribute : change.attributes()) {
            int value = change.get(attribute);
            switch (attribute) {
                case REMOTE_ACCESS -> {
                    remoteAccess.clear();
                    remoteAccess.addAll(change.remoteAccess());
                }
                case PATH -> path = change.path().orElse(null);
                case MTU -> mtu = value;
                case QUEUE_KEY -> queueKey = value;
                case REMOTE_QUEUE_PAIR -> remoteQueuePair = value;
                case RESPONDER_DEPTH -> responderDepth = value;
                case INITIATOR_DEPTH -> initiatorDepth = value;
                case RNR_TIMER -> rnrTimer = value;
                case ACK_TIMEOUT -> ackTimeoutNanos = TimerCodes.ackTimeout(value).toNanos();
                case RETRY_COUNT -> retryCount = value;
                case RNR_RETRY_COUNT -> rnrRetryCount = value;
                case PORT, PARTITION_INDEX, RECEIVE_SEQUENCE, SEND_SEQUENCE -> {
                    // There is one port and one partition, and packets are numbered by the link.
                }
            }
        }
    }

    public @Nullable AddressVector path() {
        return path;
    }

    /** In bytes; 0 on UD, which uses the port's. */
    public int mtu() {
        return mtu;
    }

    public int queueKey() {
        return queueKey;
    }

    public int remoteQueuePair() {
        return remoteQueuePair;
    }

    public int responderDepth() {
        return responderDepth;
    }

    /** The code that this side's RNR NAKs carry. */
    public int rnrTimer() {
        return rnrTimer;
    }

    boolean allows(Access right) {
        return remoteAccess.contains(right);
    }

    public int initiatorDepth() {
        return initiatorDepth;
    }

    /** 0 waits for ever. */
    long ackTimeoutNanos() {
        return ackTimeoutNanos;
    }

    int retryCount() {
        return retryCount;
    }

    int rnrRetryCount() {
        return rnrRetryCount;
    }
}
