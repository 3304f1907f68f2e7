package io.verbatim.softnic.adapter;

import io.verbatim.AddressVector;
import io.verbatim.Capabilities;
import io.verbatim.ConnectionOptions;
import io.verbatim.Limit;
import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairState;
import io.verbatim.Transport;
import io.verbatim.internal.TimerCodes;
import io.verbatim.spi.QueuePairDriver;
import java.util.Objects;

/**
 * A queue pair as a connection manager moves it. As on Linux, the changes go through the driver, except on iWARP, where
 * the kernel makes them by itself. Call it with no requester's or responder's lock held.
 */
public final class ManagedQueuePair {
    /**
     * What the two ends agreed on, seen from this one.
     *
     * @param readDepth in each direction
     * @param rnrRetryCount for this end's sends; InfiniBand's connection manager takes it from the other end
     */
    public record Agreement(AddressVector path, int mtu, int remoteQueuePair, int sendSequence, int receiveSequence,
            int readDepth, int rnrRetryCount) {
    }

    private final QueuePairDriver driver;
    private final SoftQueuePair queuePair;

    public ManagedQueuePair(Adapter adapter, QueuePairDriver driver) {
        this.driver = driver;
        queuePair = Objects.requireNonNull(adapter.queuePair(driver.number()), "The queue pair is not this device's");
    }

    public SoftQueuePair queuePair() {
        return queuePair;
    }

    /** The read depth that this end can offer. */
    public int readDepth(ConnectionOptions options) {
        Capabilities device = queuePair.adapter.capabilities();
        return (int) Math.min(options.readDepth(),
                Math.min(device.limit(Limit.INITIATOR_DEPTH), device.limit(Limit.RESPONDER_DEPTH)));
    }

    /** From INIT to RTR. */
    public void startReceiving(Agreement agreed, ConnectionOptions options) {
        modify(QueuePairChange.to(QueuePairState.RTR).withPath(agreed.path).withMtu(agreed.mtu)
                .withRemoteQueuePair(agreed.remoteQueuePair).withReceiveSequence(agreed.receiveSequence)
                .withResponderDepth(agreed.readDepth).withRnrTimerCode(TimerCodes.rnrDelayCode(options.rnrDelay())));
    }

    /** From RTR to RTS. */
    public void startSending(Agreement agreed, ConnectionOptions options) {
        modify(QueuePairChange.to(QueuePairState.RTS).withSendSequence(agreed.sendSequence)
                .withInitiatorDepth(agreed.readDepth)
                .withAckTimeoutCode(TimerCodes.ackTimeoutCode(options.ackTimeout()))
                .withRetryCount(options.retryCount()).withRnrRetryCount(agreed.rnrRetryCount));
    }

    /** Moves to ERROR, unless the application has reset or closed the queue pair. */
    public void fail() {
        if (queuePair.state() != QueuePairState.RESET) {
            modify(QueuePairChange.to(QueuePairState.ERROR));
        }
    }

    private void modify(QueuePairChange change) {
        if (queuePair.adapter.transport() == Transport.IWARP) {
            queuePair.modifyInKernel(change);
        } else {
            driver.modify(change);
        }
    }
}
