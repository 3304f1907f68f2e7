package io.verbatim.benchmarks;

import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** Times a {@link WriteLoop} for each request. A subclass's set-up calls {@link #warmUp}. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Warmup(iterations = 2, time = 150, timeUnit = TimeUnit.MILLISECONDS)
@Fork(value = 1, jvmArgsAppend = WriteBenchmark.FOREGROUND_COMPILATION)
public abstract class WriteBenchmark {
    /** Makes a warm-up of a fixed count enough, however busy the machine is. */
    static final String FOREGROUND_COMPILATION = "-XX:-BackgroundCompilation";
    static final int WARM_UP_BATCHES = 8000;

    @SuppressWarnings("NullAway.Init") // JMH runs the subclass's set-up first.
    WriteLoop loop;

    /** Takes the loop over. */
    final void warmUp(WriteLoop measured) {
        loop = measured;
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

    @TearDown
    public void close() {
        loop.close();
    }
}
