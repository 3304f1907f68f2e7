package io.verbatim.examples.grpc;

import io.grpc.ManagedChannelBuilder;
import io.grpc.ServerBuilder;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.verbatim.netty.RdmaIoHandler;
import io.verbatim.netty.RdmaServerSocketChannel;
import io.verbatim.netty.RdmaSocketChannel;
import java.net.InetSocketAddress;

/** The whole switch to RDMA. With {@code Nio} in place of {@code Rdma}, the example runs on TCP. */
final class OverRdma {
    private OverRdma() {
    }

    static EventLoopGroup newLoops() {
        return new MultiThreadIoEventLoopGroup(1, RdmaIoHandler.newFactory());
    }

    static ServerBuilder<?> server(InetSocketAddress address, EventLoopGroup loops) {
        return NettyServerBuilder.forAddress(address).channelType(RdmaServerSocketChannel.class)
                .bossEventLoopGroup(loops).workerEventLoopGroup(loops);
    }

    static ManagedChannelBuilder<?> client(InetSocketAddress address, EventLoopGroup loops) {
        return NettyChannelBuilder.forAddress(address).channelType(RdmaSocketChannel.class).eventLoopGroup(loops);
    }
}
