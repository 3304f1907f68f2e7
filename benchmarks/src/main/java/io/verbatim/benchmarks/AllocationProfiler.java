package io.verbatim.benchmarks;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.profile.InternalProfiler;
import org.openjdk.jmh.results.AggregationPolicy;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.ScalarResult;

/**
 * Reports the bytes that a single-threaded benchmark allocates between {@link #start} and {@link #stop}. JMH's own
 * profiler would also count what the stand-in adapter allocates off the clock.
 */
public final class AllocationProfiler implements InternalProfiler {
    static final String LABEL = "allocated";
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final AtomicLong BYTES = new AtomicLong();
    private static final AtomicLong REQUESTS = new AtomicLong();

    static void start() {
        BYTES.addAndGet(-THREADS.getCurrentThreadAllocatedBytes());
    }

    static void stop(int requests) {
        BYTES.addAndGet(THREADS.getCurrentThreadAllocatedBytes());
        REQUESTS.addAndGet(requests);
    }

    @Override
    public String getDescription() {
        return "Bytes allocated for each request, on the clock";
    }

    @Override
    public void beforeIteration(BenchmarkParams benchmark, IterationParams iteration) {
        BYTES.set(0);
        REQUESTS.set(0);
    }

    @Override
    public List<ScalarResult> afterIteration(BenchmarkParams benchmark, IterationParams iteration,
            IterationResult result) {
        return List.of(new ScalarResult(LABEL, (double) BYTES.get() / REQUESTS.get(), "B/op", AggregationPolicy.AVG));
    }
}
