package io.verbatim.oracle.kernel;

import io.verbatim.CompletionStatus;
import io.verbatim.Operation;

/** What the device has to say about one request. */
public final class Report {
    public boolean receive;
    /** Of a receive: what the peer posted. */
    public Operation operation;
    public CompletionStatus status = CompletionStatus.SUCCESS;
    /** In the send or receive queue, or what {@link Vendor#takeShared} returned. */
    public long position;
    public int bytes;
    /** The immediate, or the invalidated key. */
    public int value;
    public int vendorCode;
    /** Whether the payload is inside the entry, where the device can do that. */
    public boolean scatter;
    public int sourceQueuePair;
    public int sourceLid;
    public int serviceLevel;
    public int pathBits;
    public boolean routingHeader;

    public Report(Operation operation) {
        this.operation = operation;
    }

    public boolean failed() {
        return status != CompletionStatus.SUCCESS;
    }
}
