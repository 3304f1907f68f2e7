package io.verbatim.netty;

import io.netty.buffer.ByteBuf;
import java.net.ProtocolException;
import java.nio.ByteBuffer;

/** The peer's stream, as far as it lies in this side's window. It stays readable after the connection has ended. */
final class Inbound {
    private final ByteRing window;
    // Positions in the stream, in rising order.
    private long reported;
    private long consumed;
    private long arrived;
    private boolean ended;

    Inbound(ChannelMemory memory) {
        window = new ByteRing(memory.windowBytes, memory.sizes.window());
    }

    int readable() {
        return (int) (arrived - consumed);
    }

    /** Whether the peer has ended its stream. Bytes may still be readable. */
    boolean hasEnded() {
        return ended;
    }

    /** Returns how many bytes it appended. */
    int read(ByteBuf target) {
        int length = Math.min(readable(), target.writableBytes());
        window.get(consumed, target, length);
        consumed += length;
        return length;
    }

    void discard() {
        consumed = arrived;
    }

    /** Whether enough has been read to be worth a message of its own. A blocked peer always gets there. */
    boolean mustReport() {
        return !ended && consumed - reported >= window.size() / 4;
    }

    /** The count of consumed bytes for a message. */
    long report() {
        reported = consumed;
        return consumed;
    }

    /** Takes a message's news of the stream. Its payload, which may be empty, is in {@code slots}. */
    void arrive(long written, boolean end, ByteBuffer slots, int payloadOffset, int payloadBytes)
            throws ProtocolException {
        if (written < arrived || written - reported > window.size()) {
            throw new ProtocolException("it announced byte " + written + " of its stream, but the window reaches from "
                    + arrived + " to " + (reported + window.size()));
        }
        if (ended && written != arrived) {
            throw new ProtocolException("it wrote past the end of its stream");
        }
        if (payloadBytes > 0) {
            if (payloadBytes != written - arrived) {
                throw new ProtocolException("it announced " + (written - arrived) + " bytes with " + payloadBytes);
            }
            window.put(arrived, slots, payloadOffset, payloadBytes);
        }
        arrived = written;
        ended |= end;
    }
}
