package io.verbatim.softnic.model;

/** A decoded receive WQE, and then what arrived in it. */
public interface ReceiveDescriptor extends Descriptor {
    /** Of a datagram. */
    int sourceQueuePair();

    /** Of a datagram; 0 except on InfiniBand. */
    int sourceLid();

    /** Of a datagram. */
    int serviceLevel();

    /** Whether a datagram's first 40 bytes were written. */
    boolean hasRoutingHeader();
}
