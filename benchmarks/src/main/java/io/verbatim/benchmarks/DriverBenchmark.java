package io.verbatim.benchmarks;

import io.verbatim.Configuration;
import io.verbatim.ProviderRegistry;
import io.verbatim.oracle.kernel.DeviceType;
import io.verbatim.oracle.vendor.Devices;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** A driver's cost for each request, through the public API. No device or bus time is included. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 2, time = 150, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 2, time = 150, timeUnit = TimeUnit.MILLISECONDS)
// Compiling in the foreground makes a warm-up of a fixed count enough, however busy the machine is.
@Fork(value = 1, jvmArgsAppend = "-XX:-BackgroundCompilation")
public class DriverBenchmark {
    static final String LOCKED = "default";
    static final String UNLOCKED = "single";
    private static final int WARM_UP_BATCHES = 8000;
    private static final int COUNTED_BATCHES = 1000;

    @Param({"mlx4", "mlx5", "hip08", "hip09", "qedr"})
    public String device = "";

    /** Named as the oracle's benchmark names it. */
    @Param({LOCKED, UNLOCKED})
    public String locking = "";

    @Param({"1", "16"})
    public int chain;

    @SuppressWarnings("NullAway.Init") // JMH calls open() first.
    private WriteLoop loop;

    /** Every driver runs once first, so that the JIT cannot count on ours being the only one. */
    @Setup
    public void open() {
        ProviderRegistry.discover().open(Configuration.empty().with("verbatim.provider", "sim")).close();
        for (DeviceType type : Devices.withDrivers()) {
            if (!type.iwarp()) {
                try (WriteLoop other = new WriteLoop(type, false, 1)) {
                    other.writeCompletions();
                    other.postAndPoll();
                }
            }
        }
        loop = new WriteLoop(Devices.named(device), locking.equals(UNLOCKED), chain);
        for (int i = 0; i < WARM_UP_BATCHES; i++) {
            loop.writeCompletions();
            loop.postAndPoll();
        }
    }

    /** Off the clock. A batch takes microseconds, so reading the clock for each adds little, and C does the same. */
    @Setup(Level.Invocation)
    public void writeCompletions() {
        loop.writeCompletions();
    }

    @Benchmark
    @OperationsPerInvocation(WriteLoop.BATCH)
    public long postAndPoll() {
        loop.postAndPoll();
        return loop.completed();
    }

    /** In batches of its own, since JMH allocates between the timed ones. */
    @TearDown(Level.Iteration)
    public void countAllocation() {
        for (int i = 0; i < COUNTED_BATCHES; i++) {
            loop.writeCompletions();
            AllocationProfiler.start();
            loop.postAndPoll();
            AllocationProfiler.stop(WriteLoop.BATCH);
        }
    }

    @TearDown
    public void close() {
        loop.close();
    }
}
