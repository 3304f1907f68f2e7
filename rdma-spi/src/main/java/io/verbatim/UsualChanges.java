package io.verbatim;

import io.verbatim.internal.TimerCodes;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** The state changes that bring a queue pair up with sound defaults. */
final class UsualChanges {
    private UsualChanges() {
    }

    /** INIT on the default port, serving every remote operation that the device has. */
    static QueuePairChange initConnected(Device device, QueuePairType type) {
        Set<Operation> operations = device.capabilities().operations(type);
        Set<Access> access = EnumSet.of(Access.REMOTE_WRITE);
        if (operations.contains(Operation.READ)) {
            access.add(Access.REMOTE_READ);
        }
        if (operations.contains(Operation.FETCH_AND_ADD)) {
            access.add(Access.REMOTE_ATOMIC);
        }
        return init(device).withRemoteAccess(access);
    }

    static List<QueuePairChange> activateDatagrams(Device device, int queueKey, int firstSequence) {
        return List.of(init(device).withQueueKey(queueKey), QueuePairChange.to(QueuePairState.RTR),
                QueuePairChange.to(QueuePairState.RTS).withSendSequence(firstSequence));
    }

    /** From INIT to RTS. */
    static List<QueuePairChange> connect(Device device, QueuePairType type, QueuePairAddress local,
            QueuePairAddress remote, ConnectionOptions options) {
        QueuePairChange receive = QueuePairChange.to(QueuePairState.RTR).withPath(device.pathTo(remote))
                .withMtu(Math.min(local.mtu(), remote.mtu())).withRemoteQueuePair(remote.number())
                .withReceiveSequence(remote.firstSequence());
        QueuePairChange send = QueuePairChange.to(QueuePairState.RTS).withSendSequence(local.firstSequence());
        if (type != QueuePairType.RC) {
            return List.of(receive, send);
        }
        int depth = readDepth(device, options);
        return List.of(receive.withResponderDepth(depth).withRnrTimerCode(TimerCodes.rnrDelayCode(options.rnrDelay())),
                send.withInitiatorDepth(depth).withAckTimeoutCode(TimerCodes.ackTimeoutCode(options.ackTimeout()))
                        .withRetryCount(options.retryCount()).withRnrRetryCount(options.rnrRetryCount()));
    }

    static int readDepth(Device device, ConnectionOptions options) {
        Capabilities capabilities = device.capabilities();
        return (int) Math.min(options.readDepth(),
                Math.min(capabilities.limit(Limit.INITIATOR_DEPTH), capabilities.limit(Limit.RESPONDER_DEPTH)));
    }

    private static QueuePairChange init(Device device) {
        return QueuePairChange.to(QueuePairState.INIT).withPort(device.localPort.activePort().number())
                .withPartitionIndex(0);
    }
}
