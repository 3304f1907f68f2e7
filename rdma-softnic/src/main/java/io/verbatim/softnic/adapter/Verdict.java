package io.verbatim.softnic.adapter;

import io.verbatim.CompletionStatus;

/** What a {@link Responder} made of a message or fragment, and so what the link answers on a reliable connection. */
public enum Verdict {
    /** Acknowledge it. */
    ACCEPTED,
    /** Answer nothing. Unreliable services refuse in no other way. */
    DROPPED,
    /** An RNR NAK, with {@link QueuePairAttributes#rnrTimer()}. The same fragment may come again. */
    NOT_READY,
    INVALID_REQUEST,
    ACCESS_VIOLATION,
    OPERATION_FAILED,
    /** The buffers that the caller passed have vanished. The responder is unharmed. */
    CALLER_FAULT;

    /** The status of the request on the requester's side, for a verdict that ends it. */
    public CompletionStatus status() {
        return switch (this) {
            case ACCEPTED -> CompletionStatus.SUCCESS;
            case DROPPED -> CompletionStatus.RETRY_EXC_ERR;
            case NOT_READY -> CompletionStatus.RNR_RETRY_EXC_ERR;
            case INVALID_REQUEST -> CompletionStatus.REM_INV_REQ_ERR;
            case ACCESS_VIOLATION -> CompletionStatus.REM_ACCESS_ERR;
            case OPERATION_FAILED -> CompletionStatus.REM_OP_ERR;
            case CALLER_FAULT -> CompletionStatus.LOC_PROT_ERR;
        };
    }
}
