package io.verbatim.conformance.cases;

import io.verbatim.QueuePairSpec;
import io.verbatim.conformance.Bench;
import io.verbatim.conformance.End;
import io.verbatim.conformance.Task;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Threads that each take turns at the same remote memory through a connection of their own. */
final class Contest {
    static final int THREADS = 4;
    static final int TURNS = 100;
    static final int TOTAL = THREADS * TURNS;

    interface Turn {
        /** Takes one turn; the 8 bytes at {@code resultOffset} are this thread's own. */
        void take(End end, int resultOffset) throws InterruptedException;
    }

    private Contest() {
    }

    static void run(Bench bench, UnaryOperator<QueuePairSpec> shape, Turn turn) throws Exception {
        List<End> ends = Stream.generate(() -> bench.connect(shape.apply(bench.near().spec()), bench.far().spec()))
                .limit(THREADS).toList();
        together(bench, thread -> {
            for (int i = 0; i < TURNS; i++) {
                turn.take(ends.get(thread), Long.BYTES * thread);
            }
        });
    }

    interface Work {
        void run(int thread) throws Exception;
    }

    /** Runs the work on {@link #THREADS} threads that start at once. */
    static void together(Bench bench, Work work) throws Exception {
        CyclicBarrier start = new CyclicBarrier(THREADS);
        List<Task<Integer>> tasks = IntStream.range(0, THREADS).mapToObj(thread -> bench.spawn(() -> {
            start.await();
            work.run(thread);
            return thread;
        })).toList();
        for (Task<Integer> task : tasks) {
            task.finish();
        }
    }
}
