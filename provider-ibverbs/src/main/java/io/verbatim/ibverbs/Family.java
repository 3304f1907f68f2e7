package io.verbatim.ibverbs;

import static io.verbatim.spi.linux.VerbsCodes.IBV_WC_WITH_INV;

/** The drivers whose behaviour differs from the SPI's rules in ways that libibverbs cannot be asked about. */
enum Family {
    /** Linux's soft RoCE. */
    RXE,
    /** Linux's soft iWARP. */
    SIW,
    OTHER;

    private static final int RXE_VENDOR_ID = 0xff_ffff;
    private static final int SIW_VENDOR_ID = 0x62_6d74;
    /** The kernel's own IB_WC_WITH_INVALIDATE, which is IBV_WC_IP_CSUM_OK to libibverbs. */
    private static final int KERNEL_WITH_INVALIDATE = 1 << 2;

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

    /** A completion's {@code wc_flags} as libibverbs defines them. rxe passes the kernel's on unchanged. */
    int completionFlags(int reported) {
        return this == RXE && (reported & KERNEL_WITH_INVALIDATE) != 0 ? reported | IBV_WC_WITH_INV : reported;
    }

    /** After SQD, rxe takes up the waiting sends only at the next doorbell. */
    boolean resumesOnlyAtDoorbell() {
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

    /** siw never counts a receive or a failure as solicited, so a wait for one would not end. */
    boolean seesSolicitedCompletions() {
        return this != SIW;
    }

    /**
     * libsiw takes the mapping offset 0x90000 for "no mapping", and so cannot create the queue to which the kernel gives
     * it, nor any after that.
     */
    boolean refusesOneMappingOffset() {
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
