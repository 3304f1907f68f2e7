package io.verbatim.netty;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.FileRegion;
import java.io.IOException;

/** Moves a channel's flushed messages into its endpoint's send buffer. A write succeeds when all of it is there. */
final class StreamWriter {
    /** Bytes are posted in pieces of this size, so that the peer reads one while the next is copied. */
    private static final int PIECE = 64 << 10;

    private StreamWriter() {
    }

    /** Writes until there is no message or no room. The endpoint wakes its owner when room has come. */
    static void write(ChannelOutboundBuffer messages, Endpoint endpoint) throws IOException {
        Outbound outbound = endpoint.outbound();
        // A listener that closes the channel or ends its output empties the messages.
        for (Object message; !endpoint.isOver() && (message = messages.current()) != null;) {
            long left = remaining(message);
            if (left > 0) {
                if (outbound.room() == 0) {
                    break;
                }
                long staged = stage(message, left, outbound);
                if (staged == 0) {
                    // A region of the application's own had nothing ready, and will not say when it has.
                    endpoint.wake();
                    break;
                }
                left -= staged;
                // Before the listeners, which would only delay it.
                if (outbound.unposted() >= PIECE || (left == 0 && messages.size() == 1)) {
                    endpoint.transmit();
                }
                messages.progress(staged);
            }
            if (left <= 0) {
                messages.remove();
            }
        }
        endpoint.transmit();
    }

    private static long remaining(Object message) {
        return message instanceof FileRegion region
                ? region.count() - region.transferred()
                : ((ByteBuf) message).readableBytes();
    }

    private static long stage(Object message, long left, Outbound outbound) throws IOException {
        if (message instanceof FileRegion region) {
            return Math.max(0, region.transferTo(outbound.sink(), region.transferred()));
        }
        int length = (int) Math.min(left, Math.min(PIECE, outbound.room()));
        outbound.stage((ByteBuf) message, length);
        return length;
    }
}
