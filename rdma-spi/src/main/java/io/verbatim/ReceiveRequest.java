package io.verbatim;

/**
 * A reusable request for a receive queue ({@code ibv_recv_wr}). Not thread-safe. It may be changed as soon as the post
 * returns; its buffers belong to the device until it completes.
 *
 * <p>A buffer outside its region throws {@code INVALID_ARGUMENT} at once.
 */
public final class ReceiveRequest {
    /** On a UD queue pair, a message's payload starts this far into the buffers, after room for a routing header. */
    public static final int DATAGRAM_HEADER_BYTES = 40;

    final Buffers buffers = new Buffers();

    /** A receive with no buffers. */
    public ReceiveRequest() {
    }

    /** Clears everything. With no buffers, a receive takes an empty send or a write with immediate. */
    public ReceiveRequest receive() {
        buffers.clear();
        return this;
    }

    /** Clears everything, and names the first buffer. */
    public ReceiveRequest receive(MemoryRegion target, long offset, long length) {
        return receive().buffer(target, offset, length);
    }

    /** Appends a buffer to scatter into. */
    public ReceiveRequest buffer(MemoryRegion region, long offset, long length) {
        buffers.add(region, offset, length);
        return this;
    }

    /** Appends a buffer by plain address and local key, which only the device checks. */
    public ReceiveRequest buffer(long address, long length, int localKey) {
        buffers.add(address, length, localKey, null);
        return this;
    }

    /** Any number; the completion gives it back. 0 unless set. */
    public ReceiveRequest id(long id) {
        buffers.id = id;
        return this;
    }

    @Override
    public String toString() {
        return "a receive of " + buffers.totalLength() + " bytes with id " + buffers.id;
    }
}
