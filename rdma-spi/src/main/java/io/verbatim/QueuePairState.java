package io.verbatim;

/** The states of a queue pair ({@code ibv_qp_state}). */
public enum QueuePairState {
    /** New: nothing may be posted. */
    RESET,
    /** Receives may be posted. */
    INIT,
    /** Ready to receive. */
    RTR,
    /** Ready to send. */
    RTS,
    /** The send queue is paused: sends may be posted, and wait. */
    SQD,
    /** A send failed on UC or UD: sends are flushed, receives go on. */
    SQE,
    /** Everything outstanding, and everything posted later, is flushed. */
    ERROR
}
