package io.verbatim.benchmarks;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.EventLoopGroup;
import java.io.IOException;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ExecutionException;

/** The {@link PacedProgram} of the Netty rows: a client, and its server in a second JVM, with one event loop each. */
final class NettyProgram {
    private static final int MOST_WARM_UP_ROUNDS = 40;
    private static final int QUIET_ROUNDS = 3;
    private static final int QUIET_MILLIS = 10;

    private NettyProgram() {
    }

    static Contender contender(NettyTransport transport, Metric metric) {
        return new PacedProgram(command("client", transport, metric), metric);
    }

    public static void main(String[] arguments) throws IOException, InterruptedException, ExecutionException {
        NettyTransport transport = NettyTransport.valueOf(arguments[1]);
        Metric metric = Metric.valueOf(arguments[2]);
        EventLoopGroup loop = transport.newLoop();
        Runtime.getRuntime().addShutdownHook(
                new Thread(() -> loop.shutdownGracefully(0, 1, SECONDS).awaitUninterruptibly(2, SECONDS)));
        try {
            if (arguments[0].equals("server")) {
                serve(transport, metric, loop);
            } else {
                measure(transport, metric, loop);
            }
        } finally {
            loop.shutdownGracefully(0, 1, SECONDS).sync();
        }
    }

    private static void serve(NettyTransport transport, Metric metric, EventLoopGroup loop)
            throws IOException, InterruptedException {
        Channel server = new ServerBootstrap().group(loop).channel(transport.serverChannel())
                .childHandler(metric == Metric.LATENCY ? new NettyLoad.Echo() : new NettyLoad.Sink())
                .bind(InetAddress.getLoopbackAddress(), 0).sync().channel();
        System.out.println(((InetSocketAddress) server.localAddress()).getPort());
        System.in.readAllBytes();
    }

    private static void measure(NettyTransport transport, Metric metric, EventLoopGroup loop)
            throws IOException, InterruptedException, ExecutionException {
        try (Child server = new Child(command("server", transport, metric), Map.of())) {
            String port = server.process.inputReader().readLine();
            if (port == null) {
                throw server.failure("");
            }
            NettyLoad load = metric == Metric.LATENCY ? new NettyLoad.RoundTrips() : new NettyLoad.Stream();
            Channel channel = new Bootstrap().group(loop).channel(transport.channel()).handler(load)
                    .connect(InetAddress.getLoopbackAddress(), Integer.parseInt(port)).sync().channel();
            warmUp(load, channel);
            while (System.in.read() >= 0) {
                Contender.Sample sample = load.run(channel);
                System.out.printf(Locale.ROOT, "{\"%s\": %f, \"allocatedBytesPerRequest\": %f}%n", metric.field,
                        sample.value(), sample.allocatedBytes());
            }
        }
    }

    /** Until the compiler is quiet, since it takes a core from a loop. The server's has had the same to do. */
    private static void warmUp(NettyLoad load, Channel channel) throws InterruptedException, ExecutionException {
        CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
        for (int round = 0, quiet = 0; round < MOST_WARM_UP_ROUNDS && quiet < QUIET_ROUNDS; round++) {
            long before = compiler.getTotalCompilationTime();
            load.run(channel);
            quiet = compiler.getTotalCompilationTime() - before <= QUIET_MILLIS ? quiet + 1 : 0;
        }
    }

    /** Netty is at its fastest with Unsafe and without leak detection. */
    private static List<String> command(String role, NettyTransport transport, Metric metric) {
        return List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--sun-misc-unsafe-memory-access=allow", "--enable-native-access=ALL-UNNAMED",
                "-Dio.netty.leakDetection.level=disabled", "-cp", System.getProperty("java.class.path"),
                NettyProgram.class.getName(), role, transport.name(), metric.name());
    }
}
