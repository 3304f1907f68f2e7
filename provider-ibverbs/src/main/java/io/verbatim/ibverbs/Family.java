package io.verbatim.ibverbs;

/** The drivers whose behaviour differs from the SPI's rules in ways that libibverbs cannot be asked about. */
enum Family {
    /** Linux's soft RoCE. */
    RXE,
    /** Linux's soft iWARP. */
    SIW,
    OTHER;

    private static final int RXE_VENDOR_ID = 0xff_ffff;
    private static final int SIW_VENDOR_ID = 0x62_6d74;

    static Family ofVendor(int id) {
        return switch (id) {
            case RXE_VENDOR_ID -> RXE;
            case SIW_VENDOR_ID -> SIW;
            default -> OTHER;
        };
    }

    /** Adapters differ on SQD, and nothing tells which have it, so it is claimed only where it has been seen to work. */
    boolean drainsSendQueue() {
        return this == RXE;
    }

    /** Posting a receive does not enter rxe's kernel, which flushes only when it is moved to ERROR once more. */
    boolean flushesReceivesOnlyWhenModified() {
        return this == RXE;
    }

    /** siw flushes once, within the move to ERROR, never looks at the queues again, and cannot be reset. */
    boolean flushesOnlyOnce() {
        return this == SIW;
    }

    /** siw makes its TCP connection inside {@code rdma_connect}, which a silent peer holds up for minutes. */
    boolean blocksWhileConnecting() {
        return this == SIW;
    }

    /** siw refuses a receive that has no buffer, and takes a read's first buffer whether or not it has one. */
    boolean needsOneBuffer() {
        return this == SIW;
    }

    /**
     * siw completes a send or write ahead of an earlier read unless it is fenced, and ends the connection at a fenced
     * read, which its peer serves in order anyway.
     */
    boolean ordersOnlyByFence() {
        return this == SIW;
    }
}
