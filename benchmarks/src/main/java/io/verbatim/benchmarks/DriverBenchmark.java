package io.verbatim.benchmarks;

import io.verbatim.Configuration;
import io.verbatim.ProviderRegistry;
import io.verbatim.oracle.kernel.DeviceType;
import io.verbatim.oracle.vendor.Devices;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;

/** A driver's cost for each request, through the public API. No device or bus time is included. */
@Measurement(iterations = 2, time = 150, timeUnit = TimeUnit.MILLISECONDS)
public class DriverBenchmark extends WriteBenchmark {
    static final String LOCKED = "default";
    static final String UNLOCKED = "single";
    private static final int COUNTED_BATCHES = 1000;

    @Param({"mlx4", "mlx5", "hip08", "hip09", "qedr"})
    public String device = "";

    /** Named as the oracle's benchmark names it. */
    @Param({LOCKED, UNLOCKED})
    public String locking = "";

    @Param({"1", "16"})
    public int chain;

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
        warmUp(new WriteLoop(Devices.named(device), locking.equals(UNLOCKED), chain));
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
}
