package io.verbatim.netty;

import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.RecvByteBufAllocator;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.ServerSocketChannelConfig;
import io.verbatim.VerbsException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.AlreadyBoundException;
import org.jspecify.annotations.Nullable;

/**
 * Accepts {@link RdmaSocketChannel}s, in place of {@code NioServerSocketChannel}, for the loops of an
 * {@link RdmaIoHandler}. Any thread may call it.
 *
 * <p>Accepted channels use the device and the memory limit of this channel's loop, and inherit its
 * {@link RdmaChannelOption options of the connection}. A caller with another protocol or version, or past the backlog
 * or the memory limit, is told why it is refused, and a warning is logged. A failed bind gives a
 * {@link java.net.BindException}.
 */
public final class RdmaServerSocketChannel extends AbstractRdmaChannel implements ServerSocketChannel {
    private final ServerConfig config = ServerConfig.of(this);
    private volatile @Nullable Acceptor acceptor;

    /** A channel that has yet to be bound. It holds nothing until then. */
    public RdmaServerSocketChannel() {
        super(null);
    }

    @Override
    public ServerSocketChannelConfig config() {
        return config;
    }

    @Override
    public boolean isActive() {
        return isOpen() && acceptor != null;
    }

    @Override
    protected AbstractUnsafe newUnsafe() {
        return new AbstractUnsafe() {
            @Override
            public void connect(SocketAddress peer, @Nullable SocketAddress source, ChannelPromise promise) {
                safeSetFailure(promise, new UnsupportedOperationException("A server channel cannot connect."));
            }
        };
    }

    @Override
    protected @Nullable SocketAddress localAddress0() {
        Acceptor bound = acceptor;
        return bound == null ? null : bound.address();
    }

    @Override
    protected @Nullable SocketAddress remoteAddress0() {
        return null;
    }

    @Override
    protected void doBind(SocketAddress address) throws IOException {
        InetSocketAddress wanted = resolved(address);
        if (acceptor != null) {
            throw new AlreadyBoundException();
        }
        try {
            acceptor = new Acceptor(this, config, wanted);
        } catch (VerbsException refusal) {
            throw Failures.listening(wanted, refusal);
        }
        joined(loop());
    }

    @Override
    protected Object filterOutboundMessage(Object message) {
        throw cannotWrite();
    }

    @Override
    protected void doWrite(ChannelOutboundBuffer messages) {
        throw cannotWrite();
    }

    @Override
    void joined(RdmaIoHandler loop) {
        Acceptor bound = acceptor;
        if (bound != null) {
            bound.attach(loop);
        }
    }

    @Override
    void left() {
        Acceptor bound = acceptor;
        if (bound != null) {
            bound.detach();
        }
    }

    @Override
    void wakeReader() {
        Acceptor bound = acceptor;
        if (bound != null && bound.hasOpened()) {
            bound.wake();
        }
    }

    @Override
    void release(Runnable whenReleased) {
        Acceptor bound = acceptor;
        if (bound != null) {
            bound.close();
        }
        whenReleased.run();
    }

    @SuppressWarnings("deprecation") // Netty still hands out this type, and has no other.
    void serve(Acceptor bound) {
        VerbsException failure = bound.failure();
        if (failure != null) {
            pipeline().fireExceptionCaught(Failures.listening(bound.address(), failure));
            unsafe().close(voidPromise());
        } else if (bound.hasOpened() && wantsToRead()) {
            RecvByteBufAllocator.Handle round = unsafe().recvBufAllocHandle();
            round.reset(config);
            do {
                round.incMessagesRead(1);
                readPending = false;
                pipeline().fireChannelRead(new RdmaSocketChannel(this, bound.take()));
            } while (bound.hasOpened() && round.continueReading());
            round.readComplete();
            pipeline().fireChannelReadComplete();
        }
    }

    private static UnsupportedOperationException cannotWrite() {
        return new UnsupportedOperationException("A server channel cannot write.");
    }
}
