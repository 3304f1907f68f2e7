package io.verbatim.benchmarks;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.management.ThreadMXBean;
import io.verbatim.oracle.judge.StockDriver;
import io.verbatim.oracle.vendor.Devices;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/**
 * One round of {@link CompareDrivers}, in a JVM of its own. A shared host changes a core's speed from one second to the
 * next, so the two drivers take turns of a few milliseconds on one core, and both medians come from the same moments.
 */
public final class DriverRound {
    private static final int TURNS = 200;
    /** As in the oracle's {@code bench.c}. */
    private static final int BATCHES_IN_A_TURN = 100;
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    /** Each figure is for one request. */
    record Result(double oursNanos, double stockNanos, double oursBytes, String stockLocking) {
    }

    private final WriteLoop loop;
    private final double[] batchNanos = new double[BATCHES_IN_A_TURN];
    private long allocatedBytes;

    private DriverRound(WriteLoop loop) {
        this.loop = loop;
    }

    /** Runs a round in a new JVM. */
    static Result run(Path oracle, String device, String locking, int chain) throws IOException, InterruptedException {
        List<String> command = List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                WriteBenchmark.FOREGROUND_COMPILATION, "-cp", System.getProperty("java.class.path"),
                DriverRound.class.getName(), oracle.toString(), device, locking, String.valueOf(chain));
        try (Child child = new Child(command, Map.of())) {
            String output = child.output();
            if (child.process.exitValue() != 0) {
                throw child.failure(output);
            }
            return new ObjectMapper().readValue(output.strip().lines().toList().getLast(), Result.class);
        }
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        String device = arguments[1];
        String locking = arguments[2];
        int chain = Integer.parseInt(arguments[3]);
        try (WriteLoop loop = DriverBenchmark.amongAllProviders(device, locking, chain)) {
            DriverRound round = new DriverRound(loop);
            for (int i = 0; i < WriteBenchmark.WARM_UP_BATCHES / BATCHES_IN_A_TURN; i++) {
                round.takeTurn();
            }
            stayOnThisCore();
            try (StockDriver stock = new StockDriver(Path.of(arguments[0]), Devices.parse(List.of(device)), "turns")) {
                System.out.println(
                        new ObjectMapper().writeValueAsString(round.alternateWith(stock, locking + " " + chain)));
            }
        }
    }

    private Result alternateWith(StockDriver stock, String stockTurn) {
        List<Double> ours = new ArrayList<>();
        allocatedBytes = 0;
        for (int turn = 0; turn < TURNS; turn++) {
            stock.send(stockTurn);
            while (!stock.next().equals("end")) {
                // The lines are kept in its trace.
            }
            ours.add(takeTurn());
        }
        StockFigures figures = new StockFigures(stock.finish());
        return new Result(Compare.median(ours), figures.nanos(),
                (double) allocatedBytes / TURNS / BATCHES_IN_A_TURN / WriteLoop.BATCH, figures.locking());
    }

    /** Returns a request's nanoseconds in the median batch. */
    private double takeTurn() {
        for (int i = 0; i < BATCHES_IN_A_TURN; i++) {
            loop.writeCompletions();
            batchNanos[i] = timeBatch();
        }
        Arrays.sort(batchNanos);
        return batchNanos[BATCHES_IN_A_TURN / 2] / WriteLoop.BATCH;
    }

    private long timeBatch() {
        long allocatedBefore = THREADS.getCurrentThreadAllocatedBytes();
        long start = System.nanoTime();
        loop.postAndPoll();
        long nanos = System.nanoTime() - start;
        allocatedBytes += THREADS.getCurrentThreadAllocatedBytes() - allocatedBefore;
        return nanos;
    }

    /** Pins this thread, and with it the processes that it starts. A JVM pinned from its start would pick another GC. */
    private static void stayOnThisCore() throws IOException, InterruptedException {
        // The fields after the name, which may hold spaces, count from 3. Number 39 is the processor.
        String status = Files.readString(Path.of("/proc/thread-self/stat"));
        String core = status.substring(status.lastIndexOf(')') + 2).split(" ", -1)[39 - 3];
        String thread = status.substring(0, status.indexOf(' '));
        try (Child taskset = new Child(List.of("taskset", "-p", "-c", core, thread), Map.of())) {
            String output = taskset.output();
            if (taskset.process.exitValue() != 0) {
                throw taskset.failure(output);
            }
        }
    }
}
