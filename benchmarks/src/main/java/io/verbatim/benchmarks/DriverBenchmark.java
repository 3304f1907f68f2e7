package io.verbatim.benchmarks;

import io.verbatim.Configuration;
import io.verbatim.ProviderRegistry;
import io.verbatim.oracle.kernel.DeviceType;
import io.verbatim.oracle.vendor.Devices;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/** A driver's cost for each request, through the public API. No device or bus time is included. */
@Measurement(iterations = 2, time = 150, timeUnit = TimeUnit.MILLISECONDS)
public class DriverBenchmark extends WriteBenchmark {
    static final String LOCKED = "default";
    static final String UNLOCKED = "single";

    @Param({"mlx4", "mlx5", "hip08", "hip09", "qedr"})
    public String device = "";

    /** Named as the oracle's benchmark names it. */
    @Param({LOCKED, UNLOCKED})
    public String locking = "";

    @Param({"1", "16"})
    public int chain;

    @Setup
    public void open() {
        warmUp(amongAllProviders(device, locking, chain));
    }

    /** Every driver runs once first, so that the JIT cannot count on ours being the only one. */
    static WriteLoop amongAllProviders(String device, String locking, int chain) {
        ProviderRegistry.discover().open(Configuration.empty().with("verbatim.provider", "sim")).close();
        for (DeviceType type : Devices.withDrivers()) {
            if (!type.iwarp()) {
                try (WriteLoop other = new WriteLoop(type, false, 1)) {
                    other.writeCompletions();
                    other.postAndPoll();
                }
            }
        }
        return new WriteLoop(Devices.named(device), locking.equals(UNLOCKED), chain);
    }
}
