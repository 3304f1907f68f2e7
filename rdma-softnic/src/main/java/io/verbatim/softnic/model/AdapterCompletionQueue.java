package io.verbatim.softnic.model;

/** The adapter's side of a completion queue, for its model. Thread-safe. */
public interface AdapterCompletionQueue {
    /** Unique on the device, and of at most 24 bits. */
    int number();

    /** How many entries have been written. While one is being written, this is its index. */
    long written();

    /**
     * The arming doorbell. It fires at once if an entry that qualifies lies at or after the driver's consumer index.
     *
     * @param indexBits how many low bits of {@code consumerIndex} the doorbell carries, from 1 to 32
     */
    void arm(boolean solicitedOnly, int consumerIndex, int indexBits);
}
