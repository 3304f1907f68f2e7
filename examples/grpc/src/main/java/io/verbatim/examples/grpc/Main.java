package io.verbatim.examples.grpc;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.base.Throwables;
import com.google.common.net.HostAndPort;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.StatusException;
import io.grpc.protobuf.services.HealthStatusManager;
import io.netty.channel.EventLoopGroup;
import io.netty.util.LeakPresenceDetector;
import java.io.IOException;
import java.net.InetSocketAddress;

/** Runs the server until Ctrl-C, or the client once. Each ends by checking that Netty got every buffer back. */
public final class Main {
    private static final String USAGE = "Usage: examples/grpc/run server HOST:PORT | client HOST:PORT [MEBIBYTES]";
    private static final int SHUTDOWN_SECONDS = 30;

    private Main() {
    }

    public static void main(String[] arguments) throws InterruptedException {
        // It counts every buffer, where the usual detector samples.
        System.setProperty("io.netty.customResourceLeakDetector", LeakPresenceDetector.class.getName());
        try {
            if (arguments.length == 2 && arguments[0].equals("server")) {
                serve(address(arguments[1]));
            } else if ((arguments.length == 2 || arguments.length == 3) && arguments[0].equals("client")) {
                call(address(arguments[1]), arguments.length == 2 ? 1024 : mebibytes(arguments[2]));
            } else {
                throw new IllegalArgumentException(USAGE);
            }
        } catch (IOException | StatusException | RuntimeException failure) {
            System.err.println(Throwables.getRootCause(failure).getMessage());
            System.exit(1);
        }
    }

    private static void serve(InetSocketAddress address) throws IOException, InterruptedException {
        EventLoopGroup loops = OverRdma.newLoops();
        Server server = OverRdma.server(address, loops).addService(new BlobService())
                .addService(new HealthStatusManager().getHealthService()).build().start();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            try {
                server.shutdown().awaitTermination(SHUTDOWN_SECONDS, SECONDS);
            } catch (InterruptedException interrupt) {
                Thread.currentThread().interrupt();
            }
            finish(loops);
        }));
        IO.println("Listening on port " + server.getPort());
        server.awaitTermination();
    }

    private static void call(InetSocketAddress address, long mebibytes) throws InterruptedException, StatusException {
        EventLoopGroup loops = OverRdma.newLoops();
        ManagedChannel channel = OverRdma.client(address, loops).usePlaintext().build();
        BlobClient.run(channel, mebibytes << 20);
        channel.shutdown().awaitTermination(SHUTDOWN_SECONDS, SECONDS);
        finish(loops);
    }

    private static void finish(EventLoopGroup loops) {
        loops.shutdownGracefully(0, SHUTDOWN_SECONDS, SECONDS).syncUninterruptibly();
        LeakPresenceDetector.check();
        IO.println("No buffer leaked");
    }

    private static InetSocketAddress address(String text) {
        HostAndPort parts = HostAndPort.fromString(text);
        if (!parts.hasPort()) {
            throw new IllegalArgumentException("The address " + text + " has no port. " + USAGE);
        }
        InetSocketAddress address = new InetSocketAddress(parts.getHost(), parts.getPort());
        if (address.isUnresolved()) {
            throw new IllegalArgumentException("The host " + parts.getHost() + " has no address.");
        }
        return address;
    }

    private static long mebibytes(String text) {
        if (!text.matches("[0-9]{1,9}")) {
            throw new IllegalArgumentException("The size " + text + " is no number of mebibytes. " + USAGE);
        }
        return Long.parseLong(text);
    }
}
