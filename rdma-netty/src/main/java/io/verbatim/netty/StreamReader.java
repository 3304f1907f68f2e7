package io.verbatim.netty;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.RecvByteBufAllocator;

/** Moves bytes from an endpoint's window into a channel's pipeline. */
final class StreamReader {
    private StreamReader() {
    }

    /** One round of reads, as many as the channel's receive allocator allows. There must be something to read. */
    @SuppressWarnings("deprecation") // Netty still hands out this type, and has no other.
    static void read(RdmaSocketChannel channel, Endpoint endpoint) {
        ChannelConfig config = channel.config();
        ChannelPipeline pipeline = channel.pipeline();
        RecvByteBufAllocator.Handle round = channel.unsafe().recvBufAllocHandle();
        round.reset(config);
        try {
            do {
                ByteBuf buffer = round.allocate(config.getAllocator());
                try {
                    round.attemptedBytesRead(buffer.writableBytes());
                    round.lastBytesRead(endpoint.inbound.read(buffer));
                } catch (RuntimeException | Error failure) {
                    buffer.release();
                    throw failure;
                }
                round.incMessagesRead(1);
                // The peer can refill the window while the handlers work.
                if (endpoint.inbound.mustReport()) {
                    endpoint.transmit();
                }
                channel.readPending = false;
                pipeline.fireChannelRead(buffer);
            } while (!channel.isInputShutdown() && endpoint.inbound.readable() > 0 && round.continueReading());
        } finally {
            round.readComplete();
            pipeline.fireChannelReadComplete();
        }
    }
}
