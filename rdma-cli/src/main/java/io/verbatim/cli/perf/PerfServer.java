package io.verbatim.cli.perf;

import io.verbatim.Connection;
import io.verbatim.ConnectionOptions;
import io.verbatim.ConnectionRequest;
import io.verbatim.Device;
import io.verbatim.Listener;
import io.verbatim.ProtectionDomain;
import io.verbatim.QueuePairSpec;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.cli.perf.ControlChannel.Kind;
import java.lang.foreign.Arena;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The side that follows one client's rounds. For one thread. The device owns all that it makes. */
public final class PerfServer {
    /** Longer than a client needs between two rounds. Only a client that pauses lets the server sleep. */
    private static final Duration SPIN_BETWEEN_ROUNDS = Duration.ofMillis(50);

    private final Endpoint end;
    private final ControlChannel control;

    private PerfServer(Endpoint end, ControlChannel control) {
        this.end = end;
        this.control = control;
    }

    /**
     * Waits for a client, and throws if it cannot be served. The arena must outlive the device.
     *
     * @param only the test that the client must ask for, or null for any
     */
    public static PerfServer accept(Listener listener, Arena arena, @Nullable Workload only, Duration timeout)
            throws InterruptedException {
        ConnectionRequest request = listener.awaitRequest(ChronoUnit.FOREVER.getDuration()).orElseThrow();
        Device device = request.device();
        ProtectionDomain domain = device.allocateDomain();
        Hello hello;
        QueuePairSpec spec;
        Buffers buffers;
        try {
            hello = Hello.decode(request.privateData());
            if (only != null && only != hello.setup().workload()) {
                throw new VerbsException(Reason.REJECTED,
                        "The server was started for " + only + ", and the client for " + hello.setup().workload()
                                + ".");
            }
            spec = Endpoint.dataSpec(device, hello.setup());
            buffers = new Buffers(domain, hello.setup(), arena);
        } catch (VerbsException refusal) {
            request.reject(String.valueOf(refusal.getMessage()));
            throw refusal;
        }
        ConnectionOptions options = ConnectionOptions.defaults().withTimeout(timeout)
                .withPrivateData(new Hello(hello.setup(), hello.session(), buffers.region.remote()).encode());
        ControlChannel control = new ControlChannel(
                new Channel(request.prepare(domain, Endpoint.controlSpec(device), options), timeout));
        control.channel.connection.establish();
        Connection data = awaitTwin(listener, request, timeout).accept(domain, spec, options);
        return new PerfServer(new Endpoint(hello.setup(), new Channel(data, timeout), buffers, hello.memory()),
                control);
    }

    public InetSocketAddress peer() {
        return control.channel.connection.peer();
    }

    public Workload workload() {
        return end.setup().workload();
    }

    /** Returns when the client has finished. */
    public void serve() throws InterruptedException {
        for (Kind kind = nextCommand(); kind != Kind.GOODBYE; kind = nextCommand()) {
            if (kind != Kind.START) {
                throw ControlChannel.broken();
            }
            follow(requestedRound());
        }
        control.channel.connection.disconnect();
    }

    private static ConnectionRequest awaitTwin(Listener listener, ConnectionRequest first, Duration timeout)
            throws InterruptedException {
        while (true) {
            ConnectionRequest next = listener.awaitRequest(timeout).orElseThrow(() -> new VerbsException(
                    Reason.TIMED_OUT, "The client at " + first.peer() + " did not open its second connection."));
            if (Arrays.equals(next.privateData(), first.privateData())) {
                return next;
            }
            next.reject("The server has another client.");
        }
    }

    private Kind nextCommand() throws InterruptedException {
        return control.take(end.channel(), SPIN_BETWEEN_ROUNDS.toNanos());
    }

    private Round requestedRound() {
        long size = control.number(0);
        long count = control.number(1);
        long slots = control.number(2);
        if (size < 1 || size > end.setup().largestSize() || slots < 1 || count < slots
                || slots > Math.min(end.setup().depth(), end.buffers().slots((int) size))) {
            throw ControlChannel.broken();
        }
        return new Round((int) size, count, (int) slots, control.number(3));
    }

    private void follow(Round round) throws InterruptedException {
        Verification.SERVER.prepare(end, round);
        Loop loop = Loop.ofServer(end, round);

        long before = Jvm.allocatedBytes();
        control.send(Kind.READY);
        loop.run();
        control.expect(Kind.END, end.channel(), end.setup().idleServer() ? 0 : ControlChannel.ALWAYS);
        long allocated = Jvm.allocatedBytes() - before;

        try {
            Verification.SERVER.check(end, round);
        } catch (VerbsException wrong) {
            control.send(Kind.REPORT);
            control.channel.connection.awaitEnd(Duration.ofSeconds(5));
            throw wrong;
        }
        control.send(Kind.REPORT, 1, allocated, Jvm.compilationMillis(), 0);
    }
}
