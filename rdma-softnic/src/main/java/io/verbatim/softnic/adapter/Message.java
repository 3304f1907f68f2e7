package io.verbatim.softnic.adapter;

import io.verbatim.Operation;

/** The headers of a request, as they travel. Reused; a field that the operation does not have is undefined. */
public final class Message {
    public Operation operation = Operation.VENDOR;
    public boolean solicited;
    /** Of a whole write or read, or the width of an atomic. The responder learns a send's from its fragments. */
    public long length;
    public long remoteAddress;
    public int remoteKey;
    public int immediate;
    public int keyToInvalidate;

    public long compare;
    public long compareMask;
    /** The value to swap in, or to add. */
    public long operand;
    /** The swap mask, or the boundaries of a masked add. */
    public long operandMask;
    /** What the target of an atomic held. The responder sets it. */
    public long original;

    /** The far end of a datagram: its destination on the way out, its source on the way in. */
    public int queuePair;
    public int lid;
    public int serviceLevel;
    public int queueKey;
    /** Whether the datagram has the global route below. */
    public boolean global;
    public long gidHigh;
    public long gidLow;
    public int trafficClass;
    public int flowLabel;
    public int hopLimit;

    /** Storing the same reference again would cost a GC barrier. */
    public void operation(Operation next) {
        if (operation != next) {
            operation = next;
        }
    }
}
