package io.verbatim.benchmarks;

import com.sun.management.ThreadMXBean;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.WriteBufferWaterMark;
import io.verbatim.benchmarks.Contender.Sample;
import java.lang.management.ManagementFactory;
import java.nio.channels.ClosedChannelException;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;

/** A client's handler that measures one round at a time, with the servers' handlers. It knows no transport. */
@SuppressWarnings("FutureReturnValueIgnored") // A void promise fails into the pipeline.
abstract class NettyLoad extends ChannelInboundHandlerAdapter {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final long ROUND_NANOS = (long) (Contender.SECONDS * 1e9);

    private volatile CompletableFuture<Sample> result = new CompletableFuture<>();
    private long allocatedAtStart;
    long start;

    abstract void begin(Channel channel);

    abstract void onBytes(Channel channel, int bytes);

    final Sample run(Channel channel) throws InterruptedException, ExecutionException {
        result = new CompletableFuture<>();
        channel.eventLoop().execute(() -> {
            allocatedAtStart = THREADS.getCurrentThreadAllocatedBytes();
            start = System.nanoTime();
            begin(channel);
        });
        return result.get();
    }

    final boolean isLate(long now) {
        return now - start >= ROUND_NANOS;
    }

    final void finish(double value, long messages) {
        long allocated = THREADS.getCurrentThreadAllocatedBytes() - allocatedAtStart;
        result.complete(new Sample(value, (double) allocated / messages));
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        onBytes(context.channel(), consume(message));
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        result.completeExceptionally(cause);
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        result.completeExceptionally(new ClosedChannelException());
    }

    private static int consume(Object message) {
        ByteBuf buffer = (ByteBuf) message;
        int bytes = buffer.readableBytes();
        buffer.release();
        return bytes;
    }

    /** The median time of 64 bytes there and back, in microseconds. */
    static final class RoundTrips extends NettyLoad {
        private static final int BYTES = 64;

        private final long[] nanos = new long[1 << 20];
        private int count;
        private int missing;
        private long sentAt;

        @Override
        void begin(Channel channel) {
            count = 0;
            send(channel, System.nanoTime());
        }

        @Override
        void onBytes(Channel channel, int bytes) {
            missing -= bytes;
            if (missing > 0) {
                return;
            }
            long now = System.nanoTime();
            nanos[count++] = now - sentAt;
            if (count == nanos.length || isLate(now)) {
                Arrays.sort(nanos, 0, count);
                finish(nanos[count / 2] / 1e3, count);
            } else {
                send(channel, now);
            }
        }

        private void send(Channel channel, long now) {
            missing = BYTES;
            sentAt = now;
            channel.writeAndFlush(channel.alloc().ioBuffer(BYTES).writeZero(BYTES), channel.voidPromise());
        }
    }

    /** The bytes a second of flushed 64 KiB writes, until the server has confirmed the last. */
    static final class Stream extends NettyLoad {
        private static final int BYTES = 64 << 10;
        private static final int WRITES_PER_ANSWER = 256;

        private long writes;
        private long answers;
        private boolean writing;
        private boolean inWrite;

        @Override
        void begin(Channel channel) {
            channel.config().setWriteBufferWaterMark(new WriteBufferWaterMark(4 * BYTES, 8 * BYTES));
            writes = 0;
            answers = 0;
            writing = true;
            write(channel);
        }

        @Override
        void onBytes(Channel channel, int bytes) {
            answers += bytes;
            if (!writing && answers * WRITES_PER_ANSWER == writes) {
                finish(writes * (BYTES * 1e9) / (System.nanoTime() - start), writes);
            }
        }

        @Override
        public void channelWritabilityChanged(ChannelHandlerContext context) {
            if (!inWrite) {
                write(context.channel());
            }
        }

        private void write(Channel channel) {
            inWrite = true;
            while (writing && channel.isWritable()) {
                // What the pooled buffer holds makes no difference to a copy, and filling it would be measured too.
                channel.writeAndFlush(channel.alloc().ioBuffer(BYTES).writerIndex(BYTES), channel.voidPromise());
                writing = ++writes % WRITES_PER_ANSWER != 0 || !isLate(System.nanoTime());
            }
            inWrite = false;
        }
    }

    static final class Echo extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            context.writeAndFlush(message, context.voidPromise());
        }
    }

    /** Confirms a {@link Stream} with a byte now and then. */
    static final class Sink extends ChannelInboundHandlerAdapter {
        private static final int BYTES_PER_ANSWER = Stream.WRITES_PER_ANSWER * Stream.BYTES;

        private int unanswered;

        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            for (unanswered += consume(message); unanswered >= BYTES_PER_ANSWER; unanswered -= BYTES_PER_ANSWER) {
                context.writeAndFlush(context.alloc().ioBuffer(1).writeByte(0), context.voidPromise());
            }
        }
    }
}
