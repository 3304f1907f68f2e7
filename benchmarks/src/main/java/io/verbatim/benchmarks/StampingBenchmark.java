package io.verbatim.benchmarks;

import io.verbatim.oracle.vendor.Devices;
import java.util.Map;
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

/**
 * What mlx4 saves by stamping a free send slot only as far as its last WQE reached. The writes take 48 bytes, on queue
 * pairs whose slots have room for inline data. No adapter reads the ring here, so the processor keeps it in its caches.
 */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 2, time = 150, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 8, time = 50, timeUnit = TimeUnit.MILLISECONDS)
@Fork(value = 1, jvmArgsAppend = "-XX:-BackgroundCompilation")
public class StampingBenchmark {
    private static final int WARM_UP_BATCHES = 8000;

    /** These give slots of 128, 512 and 1024 bytes. */
    @Param({"88", "448", "884"})
    public int inlineBytes;

    @Param({"used", "whole"})
    public String stamping = "";

    @SuppressWarnings("NullAway.Init") // JMH calls open() first.
    private WriteLoop loop;

    @Setup
    public void open() {
        loop = new WriteLoop(Devices.named("mlx4"), true, 1, inlineBytes, Map.of("stamping", stamping));
        for (int i = 0; i < WARM_UP_BATCHES; i++) {
            loop.writeCompletions();
            loop.postAndPoll();
        }
    }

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

    @TearDown
    public void close() {
        loop.close();
    }
}
