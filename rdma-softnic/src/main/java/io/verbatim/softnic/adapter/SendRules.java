package io.verbatim.softnic.adapter;

import io.verbatim.CompletionStatus;
import io.verbatim.QueuePairType;

/** What a device decides about a request on its own, before or instead of sending it. */
final class SendRules {
    /** A datagram's queue key with this bit set stands for the sending queue pair's own. */
    private static final int CONTROLLED_KEY = 0x8000_0000;

    private SendRules() {
    }

    /** The checks that need no memory. The API makes most of them too, but a ring can hold anything. */
    static CompletionStatus check(SoftQueuePair queuePair, SendEntry request) {
        Message message = request.message;
        if (!queuePair.type().allows(message.operation)
                || (request.inlineBytes > 0 && (request.bufferBytes > 0 || request.fetches()))
                || (request.fetches() && queuePair.attributes().initiatorDepth() == 0)) {
            return CompletionStatus.LOC_QP_OP_ERR;
        }
        boolean datagram = queuePair.type() == QueuePairType.UD;
        if (message.length > (datagram ? queuePair.adapter.largestDatagram : queuePair.adapter.largestMessage)
                || (message.operation.isAtomic() && !Atomics.hasValidWidth(message))) {
            return CompletionStatus.LOC_LEN_ERR;
        }
        if (datagram && (message.queueKey & CONTROLLED_KEY) != 0) {
            message.queueKey = queuePair.attributes().queueKey();
        }
        return CompletionStatus.SUCCESS;
    }

    static CompletionStatus executeLocally(SoftQueuePair queuePair, SendEntry request) {
        KeyTable keys = queuePair.adapter.keys;
        boolean done = switch (request.operation()) {
            case BIND_WINDOW -> keys.bind(queuePair, request);
            case LOCAL_INVALIDATE -> keys.invalidateLocally(queuePair.domain, request.keyToInvalidate());
            default -> true;
        };
        return done ? CompletionStatus.SUCCESS : CompletionStatus.MW_BIND_ERR;
    }
}
