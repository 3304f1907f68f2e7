package io.verbatim.cli.perf;

import io.verbatim.Connection;
import io.verbatim.ConnectionOptions;
import io.verbatim.Device;
import io.verbatim.ProtectionDomain;
import io.verbatim.QueuePairSpec;
import io.verbatim.cli.perf.ControlChannel.Kind;
import java.lang.foreign.Arena;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** The side that leads the rounds and times them. For one thread. The device owns all that it makes. */
public final class PerfClient {
    /** Short rounds show the JIT how the loops begin and end. */
    private static final double WARM_UP_ROUND_SECONDS = 0.02;
    private static final double ROUND_SECONDS = 0.25;
    private static final int CHECKING_ROUNDS = 4;

    private final Endpoint end;
    private final ControlChannel control;
    private final WarmUp warmUp = new WarmUp();
    private long rounds;
    private long serverCompilationMillis;
    private double iterationsPerSecond;

    /** Connects. The arena must outlive the device. */
    public PerfClient(Device device, Arena arena, InetSocketAddress server, Setup setup, Duration timeout)
            throws InterruptedException {
        QueuePairSpec spec = Endpoint.dataSpec(device, setup);
        ProtectionDomain domain = device.allocateDomain();
        Buffers buffers = new Buffers(domain, setup, arena);
        ConnectionOptions options = ConnectionOptions.defaults().withTimeout(timeout).withPrivateData(
                new Hello(setup, ThreadLocalRandom.current().nextInt(), buffers.region.remote()).encode());
        control = new ControlChannel(
                new Channel(domain.prepare(server, Endpoint.controlSpec(device), options), timeout));
        control.channel.connection.establish();
        Hello answer = Hello.decode(control.channel.connection.privateData());
        Connection data = domain.connect(server, spec, options);
        end = new Endpoint(setup, new Channel(data, timeout), buffers, answer.memory());
        // On iWARP the side that connected must send first.
        end.channel().post(end.fence());
        end.channel().awaitCompleted(1);
    }

    /** Runs for {@code time}, or until the JIT has settled if that is null. */
    public void warmUp(int size, @Nullable Duration time) throws InterruptedException {
        iterationsPerSecond = 0;
        Measurement discarded = newMeasurement(size);
        warmUp.begin();
        while (time == null ? !warmUp.isSettled() : warmUp.elapsed().compareTo(time) < 0) {
            long start = System.nanoTime();
            run(discarded, iterationsIn(WARM_UP_ROUND_SECONDS), 1);
            warmUp.note(System.nanoTime() - start, Jvm.compilationMillis() + serverCompilationMillis);
        }
    }

    /** {@code progress} hears of the sum so far after each round, while the clock stands */
    public Measurement measure(int size, long iterations, Consumer<Measurement> progress) throws InterruptedException {
        return measure(size, sum -> iterations - sum.iterations(), progress);
    }

    public Measurement measure(int size, Duration time, Consumer<Measurement> progress) throws InterruptedException {
        double seconds = time.toNanos() / 1e9;
        return measure(size, sum -> sum.seconds() < seconds ? iterationsIn(seconds - sum.seconds()) : 0, progress);
    }

    public void finish() throws InterruptedException {
        control.send(Kind.GOODBYE);
        // The server hangs up, so that no flush overtakes the message.
        control.channel.connection.awaitEnd(Duration.ofSeconds(5));
    }

    private Measurement measure(int size, ToLongFunction<Measurement> remaining, Consumer<Measurement> progress)
            throws InterruptedException {
        Measurement sum = newMeasurement(size);
        for (long left = remaining.applyAsLong(sum); left > 0; left = remaining.applyAsLong(sum)) {
            run(sum, Math.min(left, iterationsIn(ROUND_SECONDS)), 1);
            progress.accept(sum);
        }
        // Timed messages overwrite each other, as in perftest. These do not, so every byte of each is checked.
        Setup setup = end.setup();
        int slots = setup.workload().isBandwidth() ? (int) Math.min(setup.depth(), end.buffers().slots(size)) : 1;
        Measurement discarded = newMeasurement(size);
        for (int i = 0; i < CHECKING_ROUNDS; i++) {
            run(discarded, slots, slots);
        }
        return sum;
    }

    private Measurement newMeasurement(int size) {
        return new Measurement(end.setup().workload(), size, end.isInline(size));
    }

    private long iterationsIn(double seconds) {
        return 1 + (long) (iterationsPerSecond * seconds);
    }

    private void run(Measurement sum, long count, int slots) throws InterruptedException {
        Round round = new Round(sum.size(), count, slots, ++rounds);
        Verification.CLIENT.prepare(end, round);
        Loop loop = Loop.ofClient(end, round, sum.times);
        control.send(Kind.START, round.size(), count, slots, round.number());
        control.expect(Kind.READY, end.channel(), ControlChannel.ALWAYS);

        long before = Jvm.allocatedBytes();
        long nanos = Math.max(1, loop.run());
        long allocated = Jvm.allocatedBytes() - before;

        control.send(Kind.END);
        control.expect(Kind.REPORT, end.channel(), ControlChannel.ALWAYS);
        if (control.number(0) == 0) {
            throw Buffers.corrupt("the server's memory does not hold what was sent");
        }
        Verification.CLIENT.check(end, round);
        sum.add(count, nanos, allocated + control.number(1));
        serverCompilationMillis = control.number(2);
        iterationsPerSecond = count * 1e9 / nanos;
    }
}
