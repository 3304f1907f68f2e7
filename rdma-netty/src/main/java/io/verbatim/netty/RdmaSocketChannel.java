package io.verbatim.netty;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.FileRegion;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.SocketChannelConfig;
import io.verbatim.VerbsException;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.AlreadyBoundException;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ConnectionPendingException;
import java.nio.channels.NotYetConnectedException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A byte stream over a reliable connection, in place of {@code NioSocketChannel}, for the loops of an
 * {@link RdmaIoHandler}. It takes {@link ByteBuf}s and {@link FileRegion}s, and any thread may call it.
 *
 * <p>A write succeeds once its bytes are in registered memory and the peer has room for them. They are still delivered
 * after a close, as long as the event loop runs. A failed connect gives a {@link java.net.ConnectException}. If the
 * peer dies or breaks the protocol, the pipeline gets what had arrived, then an {@link IOException} with the cause,
 * and the channel closes.
 */
public final class RdmaSocketChannel extends AbstractRdmaChannel implements SocketChannel {
    private final StreamConfig config = new StreamConfig(this);
    private final StreamReader reader = new StreamReader(this);
    private @Nullable Endpoint endpoint;
    private @Nullable ChannelPromise connecting;
    private volatile @Nullable InetSocketAddress local;
    private volatile @Nullable InetSocketAddress remote;
    private volatile boolean outputShutdown;

    /** A channel that has yet to connect. It holds nothing until then. */
    public RdmaSocketChannel() {
        super(null);
    }

    RdmaSocketChannel(RdmaServerSocketChannel parent, Endpoint accepted) {
        super(parent);
        endpoint = accepted;
        activate(accepted);
    }

    @Override
    public SocketChannelConfig config() {
        return config;
    }

    @Override
    public ServerSocketChannel parent() {
        return (ServerSocketChannel) super.parent();
    }

    @Override
    public boolean isActive() {
        return isOpen() && remote != null;
    }

    @Override
    public boolean isInputShutdown() {
        return reader.isShutDown() || !isActive();
    }

    @Override
    public boolean isOutputShutdown() {
        return outputShutdown || !isActive();
    }

    @Override
    public boolean isShutdown() {
        return isInputShutdown() && isOutputShutdown();
    }

    @Override
    public ChannelFuture shutdownInput() {
        return shutdownInput(newPromise());
    }

    /** What the peer has sent or still sends is dropped. */
    @Override
    public ChannelFuture shutdownInput(ChannelPromise promise) {
        return whenActive(promise, () -> {
            reader.shutDown();
            endpoint().wake();
            promise.trySuccess();
        });
    }

    @Override
    public ChannelFuture shutdownOutput() {
        return shutdownOutput(newPromise());
    }

    @Override
    public ChannelFuture shutdownOutput(ChannelPromise promise) {
        return whenActive(promise, () -> ((StreamUnsafe) unsafe()).shutdownOutput(promise));
    }

    @Override
    public ChannelFuture shutdown() {
        return shutdown(newPromise());
    }

    @Override
    public ChannelFuture shutdown(ChannelPromise promise) {
        return whenActive(promise, () -> {
            reader.shutDown();
            endpoint().wake();
            if (outputShutdown) {
                promise.trySuccess();
            } else {
                ((StreamUnsafe) unsafe()).shutdownOutput(promise);
            }
        });
    }

    @Override
    protected AbstractUnsafe newUnsafe() {
        return new StreamUnsafe();
    }

    @Override
    protected @Nullable SocketAddress localAddress0() {
        return local;
    }

    @Override
    protected @Nullable SocketAddress remoteAddress0() {
        return remote;
    }

    /** The provider chooses the source, so this only states which address is expected. */
    @Override
    protected void doBind(SocketAddress address) throws BindException {
        InetSocketAddress wanted = resolved(address);
        if (local != null) {
            throw new AlreadyBoundException();
        }
        if (wanted.getPort() != 0) {
            throw new BindException("Cannot bind to " + wanted + ": an RDMA connection cannot choose its own port."
                    + " Give port 0.");
        }
        local = wanted;
    }

    @Override
    protected Object filterOutboundMessage(Object message) {
        if (message instanceof ByteBuf || message instanceof FileRegion) {
            return message;
        }
        throw new UnsupportedOperationException("Cannot write a " + message.getClass().getName()
                + ": the channel takes ByteBuf and FileRegion. Add an encoder to the pipeline.");
    }

    @Override
    protected void doWrite(ChannelOutboundBuffer messages) throws IOException {
        IOException writeFailure = reader.writeFailure();
        if (writeFailure != null) {
            throw writeFailure;
        }
        Endpoint connected = endpoint();
        connected.poll();
        if (connected.isOver()) {
            // The writes fail there, after the peer's last words have been read.
            connected.wake();
        } else {
            StreamWriter.write(messages, connected);
        }
    }

    @Override
    protected void doShutdownOutput() {
        outputShutdown = true;
        endpoint().outbound().end();
        endpoint().transmit();
    }

    @Override
    void joined(RdmaIoHandler loop) {
        if (endpoint != null) {
            endpoint.attach(loop, this::serve);
        }
    }

    @Override
    void left() {
        if (endpoint != null) {
            endpoint.detach();
        }
    }

    @Override
    void wakeReader() {
        if (endpoint != null && endpoint.inbound.readable() > 0) {
            endpoint.wake();
        }
    }

    @Override
    void release(Runnable whenReleased) {
        if (endpoint == null) {
            whenReleased.run();
        } else {
            if (!endpoint.isJoined() && inLoop()) {
                // Deregistered, but its last bytes still need a loop.
                joined(loop());
            }
            endpoint.close(config.linger(), whenReleased);
        }
        if (connecting != null) {
            connecting.tryFailure(new ClosedChannelException());
        }
    }

    /** Writes what has been flushed and had found no room, or fails it. */
    void resumeWrites() {
        ((StreamUnsafe) unsafe()).flush0();
    }

    private Endpoint endpoint() {
        return Objects.requireNonNull(endpoint);
    }

    private ChannelFuture whenActive(ChannelPromise promise, Runnable action) {
        Runnable checked = () -> {
            if (isActive()) {
                action.run();
            } else {
                promise.tryFailure(isOpen() ? new NotYetConnectedException() : new ClosedChannelException());
            }
        };
        if (eventLoop().inEventLoop()) {
            checked.run();
        } else {
            eventLoop().execute(checked);
        }
        return promise;
    }

    @SuppressWarnings("deprecation") // Nothing else makes Netty forget the address that was bound.
    private void activate(Endpoint opened) {
        config.fix(opened.settings());
        local = opened.localAddress();
        invalidateLocalAddress();
        remote = opened.peer();
    }

    private void serve() {
        try {
            if (connecting != null) {
                finishConnecting(connecting, endpoint());
            }
            if (isActive()) {
                reader.serve(endpoint());
            }
        } catch (RuntimeException | Error failure) {
            // Such as a lack of buffers. Reading on would spin, and a stream cannot skip bytes.
            pipeline().fireExceptionCaught(failure);
            unsafe().close(voidPromise());
        }
    }

    private void finishConnecting(ChannelPromise promise, Endpoint started) {
        IOException failure = started.wasOpened() ? wrongSource(started) : started.failure();
        if (failure != null) {
            promise.tryFailure(failure);
            unsafe().close(voidPromise());
        } else if (started.wasOpened()) {
            connecting = null;
            activate(started);
            boolean wanted = promise.trySuccess();
            pipeline().fireChannelActive();
            if (!wanted) {
                unsafe().close(voidPromise());
            }
        }
    }

    private @Nullable BindException wrongSource(Endpoint opened) {
        InetSocketAddress wanted = local;
        if (wanted == null || wanted.getAddress().isAnyLocalAddress()
                || wanted.getAddress().equals(opened.localAddress().getAddress())) {
            return null;
        }
        return new BindException("Cannot connect from " + wanted + ": the device reaches " + opened.peer() + " from "
                + opened.localAddress() + ". Choose the source with verbatim.device or verbatim.address.");
    }

    private final class StreamUnsafe extends AbstractUnsafe {
        @Override
        public void connect(SocketAddress peer, @Nullable SocketAddress source, ChannelPromise promise) {
            if (promise.isDone() || !ensureOpen(promise)) {
                return;
            }
            if (endpoint != null) {
                promise.tryFailure(isActive() ? new AlreadyConnectedException() : new ConnectionPendingException());
                return;
            }
            try {
                if (source != null) {
                    doBind(source);
                }
                start(resolved(peer));
            } catch (IOException | RuntimeException failure) {
                promise.tryFailure(failure);
                close(voidPromise());
                return;
            }
            connecting = promise;
            if (!promise.isVoid()) {
                promise.addListener(_ -> {
                    if (promise.isCancelled()) {
                        close(voidPromise());
                    }
                });
            }
        }

        /** Gives the writes that are left the cause, whoever closes the channel. */
        @Override
        public void close(ChannelPromise promise) {
            IOException failure = endpoint == null ? null : endpoint.failure();
            if (failure == null || !isActive()) {
                super.close(promise);
            } else {
                ClosedChannelException closed = new ClosedChannelException();
                closed.initCause(failure);
                close(promise, failure, closed);
            }
        }

        @Override
        @SuppressWarnings("RedundantOverride") // Makes it visible to the channel.
        protected void flush0() {
            super.flush0();
        }

        private void start(InetSocketAddress peer) throws IOException {
            try {
                endpoint = Endpoint.connect(loop().shared, peer, config.settings(), connectTimeout());
            } catch (VerbsException refusal) {
                throw Failures.connecting(peer, refusal);
            }
            joined(loop());
        }
    }
}
