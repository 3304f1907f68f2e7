package io.verbatim;

/** What a send request does ({@code ibv_wr_opcode}). Later releases may add constants. */
public enum Operation {
    SEND,
    SEND_WITH_IMMEDIATE,
    SEND_WITH_INVALIDATE,
    WRITE,
    WRITE_WITH_IMMEDIATE,
    READ,
    COMPARE_AND_SWAP,
    FETCH_AND_ADD,
    MASKED_COMPARE_AND_SWAP,
    MASKED_FETCH_AND_ADD,
    LOCAL_INVALIDATE,
    BIND_WINDOW,
    /** A verb of the vendor's own; see {@link SendRequest#vendor}. */
    VENDOR;

    /** One of the three sends. */
    public boolean isSend() {
        return this == SEND || this == SEND_WITH_IMMEDIATE || this == SEND_WITH_INVALIDATE;
    }

    /** A write, with or without an immediate. */
    public boolean isWrite() {
        return this == WRITE || this == WRITE_WITH_IMMEDIATE;
    }

    public boolean hasImmediate() {
        return this == SEND_WITH_IMMEDIATE || this == WRITE_WITH_IMMEDIATE;
    }

    /** One of the four atomics. */
    public boolean isAtomic() {
        return this == COMPARE_AND_SWAP || this == FETCH_AND_ADD || isMaskedAtomic();
    }

    public boolean isMaskedAtomic() {
        return this == MASKED_COMPARE_AND_SWAP || this == MASKED_FETCH_AND_ADD;
    }
}
