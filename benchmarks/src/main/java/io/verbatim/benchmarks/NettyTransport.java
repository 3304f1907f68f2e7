package io.verbatim.benchmarks;

import io.netty.channel.Channel;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.verbatim.Configuration;
import io.verbatim.netty.RdmaIoHandler;
import io.verbatim.netty.RdmaIoOptions;
import io.verbatim.netty.RdmaServerSocketChannel;
import io.verbatim.netty.RdmaSocketChannel;
import java.time.Duration;

/** All that differs between the two sides of a Netty row. Each has its defaults. */
enum NettyTransport {
    EPOLL, LOCAL,
    /** Sleeps as soon as it has nothing to do, as epoll does. */
    LOCAL_WITHOUT_SPIN;

    EventLoopGroup newLoop() {
        RdmaIoOptions local = RdmaIoOptions.defaults().withConfiguration(Configuration.load().with("provider", "sim"));
        IoHandlerFactory handlers = switch (this) {
            case EPOLL -> EpollIoHandler.newFactory();
            case LOCAL -> RdmaIoHandler.newFactory(local);
            case LOCAL_WITHOUT_SPIN -> RdmaIoHandler.newFactory(local.withSpin(Duration.ZERO));
        };
        return new MultiThreadIoEventLoopGroup(1, handlers);
    }

    Class<? extends Channel> channel() {
        return this == EPOLL ? EpollSocketChannel.class : RdmaSocketChannel.class;
    }

    Class<? extends ServerChannel> serverChannel() {
        return this == EPOLL ? EpollServerSocketChannel.class : RdmaServerSocketChannel.class;
    }
}
