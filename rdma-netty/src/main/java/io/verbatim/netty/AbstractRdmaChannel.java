package io.verbatim.netty;

import io.netty.channel.AbstractChannel;
import io.netty.channel.Channel;
import io.netty.channel.ChannelMetadata;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.channel.IoEvent;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoHandle;
import io.netty.channel.IoRegistration;
import io.netty.util.concurrent.Future;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.UnresolvedAddressException;
import java.nio.channels.UnsupportedAddressTypeException;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What both channels share: their place in an event loop, and the wish to read. */
abstract class AbstractRdmaChannel extends AbstractChannel {
    private static final ChannelMetadata METADATA = new ChannelMetadata(false, 16);

    /** Whether a {@code read()} has had nothing yet. */
    boolean readPending;
    private final Handle handle = new Handle();
    private @Nullable IoRegistration registration;
    private volatile boolean open = true;

    AbstractRdmaChannel(@Nullable Channel parent) {
        super(parent);
    }

    /** The channel has been registered with that loop. */
    abstract void joined(RdmaIoHandler loop);

    /** It has been deregistered, and is still open. */
    abstract void left();

    /** Closes what it holds, and runs {@code whenReleased} once the loop has no more to do for it. */
    abstract void release(Runnable whenReleased);

    /** Asks the loop to deliver what there is to read. */
    abstract void wakeReader();

    @Override
    public boolean isOpen() {
        return open;
    }

    @Override
    public ChannelMetadata metadata() {
        return METADATA;
    }

    @Override
    public InetSocketAddress localAddress() {
        return (InetSocketAddress) super.localAddress();
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return (InetSocketAddress) super.remoteAddress();
    }

    @Override
    protected boolean isCompatible(EventLoop loop) {
        return loop instanceof IoEventLoop io && io.isCompatible(Handle.class);
    }

    @Override
    protected void doRegister(ChannelPromise promise) {
        Future<IoRegistration> registered = ((IoEventLoop) eventLoop()).register(handle);
        registered.addListener(_ -> {
            if (registered.isSuccess()) {
                registration = registered.getNow();
                joined(loop());
                promise.setSuccess();
            } else {
                promise.setFailure(registered.cause());
            }
        });
    }

    @Override
    protected void doDeregister() {
        if (open) {
            left();
        }
        takeRegistration().run();
    }

    @Override
    protected void doClose() {
        if (open) {
            open = false;
            // Netty may suspend a loop that has no registration, so a lingering connection keeps this one.
            release(takeRegistration());
        }
    }

    @Override
    protected void doDisconnect() {
        doClose();
    }

    @Override
    protected void doBeginRead() {
        readPending = true;
        wakeReader();
    }

    /** Whether this is the thread of the loop that the channel is, or was last, registered with. */
    final boolean inLoop() {
        return handle.loop != null && eventLoop().inEventLoop();
    }

    final RdmaIoHandler loop() {
        return Objects.requireNonNull(handle.loop, "The channel is not registered with an event loop.");
    }

    final boolean wantsToRead() {
        return readPending || config().isAutoRead();
    }

    /** Auto-read has been turned off, by any thread. */
    final void clearReadPending() {
        if (isRegistered() && !eventLoop().inEventLoop()) {
            eventLoop().execute(() -> readPending = false);
        } else {
            readPending = false;
        }
    }

    final Duration connectTimeout() {
        int millis = config().getConnectTimeoutMillis();
        return Duration.ofMillis(millis == 0 ? Integer.MAX_VALUE : millis);
    }

    static InetSocketAddress resolved(SocketAddress address) {
        if (!(address instanceof InetSocketAddress inet)) {
            throw new UnsupportedAddressTypeException();
        }
        if (inet.isUnresolved()) {
            throw new UnresolvedAddressException();
        }
        return inet;
    }

    /** Returns what cancels it. */
    private Runnable takeRegistration() {
        IoRegistration taken = registration;
        registration = null;
        return () -> {
            if (taken != null) {
                taken.cancel();
            }
        };
    }

    /** The channel as its loop sees it. Events do not pass through it, but through what is {@link Served}. */
    final class Handle implements IoHandle {
        @Nullable
        RdmaIoHandler loop;

        @Override
        public void handle(IoRegistration unused, IoEvent event) {
            throw new UnsupportedOperationException("RDMA channels take no events from outside.");
        }

        @Override
        public void close() {
            if (open) {
                unsafe().close(unsafe().voidPromise());
            }
        }
    }
}
