package io.verbatim;

/** The transport service of a queue pair ({@code ibv_qp_type}). */
public enum QueuePairType {
    /** Reliable and connected. */
    RC,
    /** Unreliable and connected: no reads and no atomics. */
    UC,
    /** Unreliable datagrams of at most one MTU: sends only. */
    UD;

    /** Whether the service has the operation on any device. */
    public boolean allows(Operation operation) {
        return switch (this) {
            case RC -> true;
            case UC -> operation != Operation.READ && !operation.isAtomic();
            case UD -> operation == Operation.SEND || operation == Operation.SEND_WITH_IMMEDIATE
                    || operation == Operation.VENDOR;
        };
    }
}
