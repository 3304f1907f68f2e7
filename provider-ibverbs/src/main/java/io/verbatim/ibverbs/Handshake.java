package io.verbatim.ibverbs;

import io.verbatim.ConnectionOptions;
import io.verbatim.Limit;
import io.verbatim.QueuePairState;
import io.verbatim.ibverbs.abi.Call;
import io.verbatim.ibverbs.abi.CmStructs.ConnParam;
import io.verbatim.ibverbs.abi.ObjectStructs.QpAttr;
import io.verbatim.internal.TimerCodes;
import io.verbatim.spi.linux.VerbsCodes;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.List;

/** The calls that offer, accept and confirm one connection, and that bring its queue pair to RTS on the way. */
record Handshake(ConnectionManager manager, IbverbsQueuePair queuePair, ConnectionOptions options, String action) {
    /** Sends the request, once the route is known. Returns zero or the negated errno. */
    long offer(Identifier id) {
        try (Arena arena = Arena.ofConfined()) {
            return id.handle().attempt(Call.RDMA_CONNECT,
                    parameters(arena, depth(Limit.RESPONDER_DEPTH), depth(Limit.INITIATOR_DEPTH)).address());
        }
    }

    void accept(Identifier id, ConnectionManager.Event request) {
        int responderDepth = Math.min(depth(Limit.RESPONDER_DEPTH), request.responderDepth());
        int initiatorDepth = Math.min(depth(Limit.INITIATOR_DEPTH), request.initiatorDepth());
        ready(id, responderDepth, initiatorDepth);
        try (Arena arena = Arena.ofConfined()) {
            id.handle().require(action, Call.RDMA_ACCEPT, parameters(arena, responderDepth, initiatorDepth).address());
        }
    }

    /** Answers the peer's acceptance. iWARP has no such step: there the kernel moves the queue pair. */
    void confirm(Identifier id, ConnectionManager.Event response) {
        ready(id, Math.min(depth(Limit.RESPONDER_DEPTH), response.responderDepth()),
                Math.min(depth(Limit.INITIATOR_DEPTH), response.initiatorDepth()));
        id.handle().require(action, Call.RDMA_ESTABLISH);
    }

    /** The kernel supplies each state's attributes; the options replace its depths and timers. */
    private void ready(Identifier id, int responderDepth, int initiatorDepth) {
        for (QueuePairState state : List.of(QueuePairState.INIT, QueuePairState.RTR, QueuePairState.RTS)) {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment struct = QpAttr.STRUCT.allocate(arena);
                MemorySegment mask = arena.allocate(ValueLayout.JAVA_INT);
                QpAttr.QP_STATE.set(struct, VerbsCodes.state(state));
                id.handle().require(action, Call.RDMA_INIT_QP_ATTR, struct.address(), mask.address());
                QpAttr.QP_STATE.set(struct, VerbsCodes.state(state));
                QpAttr.MAX_DEST_RD_ATOMIC.set(struct, responderDepth);
                QpAttr.MAX_RD_ATOMIC.set(struct, initiatorDepth);
                QpAttr.MIN_RNR_TIMER.set(struct, TimerCodes.rnrDelayCode(options.rnrDelay()));
                QpAttr.TIMEOUT.set(struct, TimerCodes.ackTimeoutCode(options.ackTimeout()));
                QpAttr.RETRY_CNT.set(struct, options.retryCount());
                queuePair.advance(struct, mask.get(ValueLayout.JAVA_INT, 0));
            }
        }
    }

    private int depth(Limit limit) {
        return (int) Math.min(options.readDepth(), manager.capabilities().limit(limit));
    }

    private MemorySegment parameters(Arena arena, int responderDepth, int initiatorDepth) {
        byte[] data = options.privateData();
        MemorySegment struct = ConnParam.STRUCT.allocate(arena);
        ConnParam.PRIVATE_DATA.set(struct, arena.allocateFrom(ValueLayout.JAVA_BYTE, data).address());
        ConnParam.PRIVATE_DATA_LEN.set(struct, data.length);
        ConnParam.RESPONDER_RESOURCES.set(struct, responderDepth);
        ConnParam.INITIATOR_DEPTH.set(struct, initiatorDepth);
        ConnParam.FLOW_CONTROL.set(struct, 1);
        ConnParam.RETRY_COUNT.set(struct, options.retryCount());
        ConnParam.RNR_RETRY_COUNT.set(struct, options.rnrRetryCount());
        ConnParam.SRQ.set(struct, queuePair.sharesReceives() ? 1 : 0);
        ConnParam.QP_NUM.set(struct, queuePair.number());
        return struct;
    }
}
