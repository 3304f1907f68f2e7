package io.verbatim.netty;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.ChannelInputShutdownReadComplete;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Hands a channel's pipeline what has come of its stream: first the bytes, and then the end or the failure. */
final class StreamReader {
    private final RdmaSocketChannel channel;
    private volatile boolean shutDown;
    private boolean endDelivered;
    private @Nullable IOException writeFailure;

    StreamReader(RdmaSocketChannel channel) {
        this.channel = channel;
    }

    /** From now on bytes are dropped. */
    void shutDown() {
        shutDown = true;
    }

    boolean isShutDown() {
        return shutDown;
    }

    /** Why writes fail. Set only when the pipeline has had what it can still read. */
    @Nullable
    IOException writeFailure() {
        return writeFailure;
    }

    /** The channel is active. Waiting writes get their turn between the bytes and the end. */
    void serve(Endpoint stream) {
        Inbound inbound = stream.inbound;
        ChannelConfig config = channel.config();
        boolean over = stream.isOver();
        IOException failure = stream.failure();
        // As epoll does, a channel that is about to close hands over what it has, asked or not.
        boolean lastChance = failure != null || (over && config.isAutoClose() && hasFlushedWrites());
        do {
            if (shutDown) {
                inbound.discard();
            } else if (channel.isActive() && inbound.readable() > 0 && (lastChance || channel.wantsToRead())) {
                read(stream);
            }
        } while (lastChance && channel.isActive() && inbound.readable() > 0);
        if (over && (lastChance || !config.isAutoClose())) {
            writeFailure = failure != null ? failure : Failures.brokenPipe(stream.peer());
        }
        // A failed write that closes the channel would come before the exception, or take its place.
        if (failure == null || !config.isAutoClose()) {
            channel.resumeWrites();
        }
        if (!channel.isActive()) {
            return;
        }
        if (failure != null) {
            channel.pipeline().fireExceptionCaught(failure);
            channel.unsafe().close(channel.voidPromise());
        } else if (inbound.readable() > 0) {
            if (channel.wantsToRead()) {
                stream.wake();
            }
        } else if (inbound.hasEnded()) {
            deliverEnd();
        }
    }

    private boolean hasFlushedWrites() {
        ChannelOutboundBuffer messages = channel.unsafe().outboundBuffer();
        return messages != null && !messages.isEmpty();
    }

    private void deliverEnd() {
        if (!channel.config().isAllowHalfClosure()) {
            channel.unsafe().close(channel.voidPromise());
        } else if (!endDelivered) {
            endDelivered = true;
            shutDown = true;
            channel.pipeline().fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
            channel.pipeline().fireUserEventTriggered(ChannelInputShutdownReadComplete.INSTANCE);
        }
    }

    /** One round of reads, as many as the channel's receive allocator allows. There must be something to read. */
    @SuppressWarnings("deprecation") // Netty still hands out this type, and has no other.
    private void read(Endpoint endpoint) {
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
