package io.verbatim;

/** Something that a device may or may not have, beside its operations. Later releases may add constants. */
public enum Feature {
    /** Listeners and connections by IP address. */
    CONNECTION_MANAGEMENT,
    /** Queue pairs can be connected by {@link QueuePair#modify}. iWARP lacks it. */
    MANUAL_CONNECTION,
    /** The SQD state. */
    SEND_QUEUE_DRAIN,
    SHARED_RECEIVE_QUEUES,
    /** {@link SharedReceiveQueue#armLimit}. */
    SHARED_RECEIVE_LIMIT,
    /** Masked atomics of 4 bytes, beside those of 8. */
    MASKED_ATOMICS_32,
    /** Atomics are atomic against processors and other devices too ({@code IBV_ATOMIC_GLOB}), not only this device. */
    GLOBAL_ATOMICS
}
