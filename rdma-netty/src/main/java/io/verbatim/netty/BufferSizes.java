package io.verbatim.netty;

/**
 * The sizes of a channel's two rings, each a power of two.
 *
 * @param window the ring that the peer writes to
 * @param sendBuffer the ring that holds bytes until the device has sent them
 */
record BufferSizes(int window, int sendBuffer) {
    static final int LEAST = 4 << 10;
    static final int MOST = 1 << 30;
    /** The slots of the messages in both directions. */
    static final int SLOTS_BYTES = 2 * Credits.RECEIVES * Message.BYTES;
    private static final int SMALL = 16 << 10;

    static int rounded(int bytes) {
        return Integer.highestOneBit(Math.clamp(bytes, LEAST, MOST) - 1) << 1;
    }

    long registeredBytes() {
        return (long) window + sendBuffer + SLOTS_BYTES;
    }

    /** What a channel gets when memory is short. */
    BufferSizes small() {
        return new BufferSizes(Math.min(window, SMALL), Math.min(sendBuffer, SMALL));
    }
}
