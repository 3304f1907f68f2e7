package io.verbatim.benchmarks;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.verbatim.oracle.kernel.DeviceType;
import io.verbatim.oracle.vendor.Devices;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code benchmarks/compare drivers}: each Java driver against its stock driver. */
@Command(name = "drivers", mixinStandardHelpOptions = true,
        description = "Posts and polls 8-byte writes through each Java driver and its stock driver of rdma-core 65.")
final class CompareDrivers implements Callable<Integer> {
    private static final int ROUNDS = 5;

    /**
     * One line of the result. Times are medians of the rounds; {@code oursBytes} is the most that a round allocated.
     *
     * @param roundRatios ours over stock in each round, which shows how far the medians can be trusted
     */
    record Row(String device, String locking, int chain, double oursNanos, double stockNanos, double ratio,
            List<Double> roundRatios, double oursBytes, String stockLocking) {
    }

    private record Case(String locking, int chain) {
    }

    @Option(names = "--device", description = "A device of the vendor oracle; repeatable. Default: all but iWARP.")
    private List<String> devices = new ArrayList<>();

    @Option(names = "--locking", description = "default or single. Default: both.")
    private List<String> lockings = new ArrayList<>();

    @Option(names = "--chain", description = "1 or 16. Default: both.")
    private List<Integer> chains = new ArrayList<>();

    @Option(names = "--quick", description = "One round instead of five, for tuning.")
    private boolean quick;

    @Option(names = "--json", description = "Prints an array of objects instead of a table.")
    private boolean json;

    @Option(names = "--oracle", hidden = true, defaultValue = "${sys:benchmarks.oracle}")
    private Path oracle = Path.of("tools/vendor-oracle/run");

    @Override
    public Integer call() throws IOException, InterruptedException {
        List<Case> cases = new ArrayList<>();
        for (String locking : choose("--locking", lockings,
                List.of(DriverBenchmark.LOCKED, DriverBenchmark.UNLOCKED))) {
            choose("--chain", chains, List.of(1, 16)).forEach(chain -> cases.add(new Case(locking, chain)));
        }
        // An iWARP queue pair needs a connection manager, and its driver is that of RoCE.
        List<String> known = Devices.withDrivers().stream().filter(type -> !type.iwarp()).map(DeviceType::name)
                .toList();
        List<Row> rows = new ArrayList<>();
        for (String device : choose("--device", devices, known)) {
            rows.addAll(compare(device, cases));
        }
        if (json) {
            System.out.println(new ObjectMapper().writerWithDefaultPrettyPrinter().writeValueAsString(rows));
        } else {
            System.out.printf("%-6s %-8s %5s %8s %9s %6s %11s %9s%n", "device", "locking", "chain", "ours ns",
                    "stock ns", "ratio", "rounds", "allocated");
            rows.forEach(row -> System.out.printf(Locale.ROOT, "%-6s %-8s %5d %8.1f %9.1f %6.2f %6.2f-%4.2f %9.2f%s%n",
                    row.device, row.locking, row.chain, row.oursNanos, row.stockNanos, row.ratio,
                    Collections.min(row.roundRatios), Collections.max(row.roundRatios), row.oursBytes,
                    row.stockLocking.equals(row.locking) ? "" : "  (the stock driver keeps its locks)"));
        }
        return 0;
    }

    private static <T> List<T> choose(String option, List<T> given, List<T> known) {
        if (!known.containsAll(given)) {
            throw new IllegalArgumentException(option + " takes one of " + known + ", not " + given);
        }
        return given.isEmpty() ? known : given.stream().distinct().toList();
    }

    private List<Row> compare(String device, List<Case> cases) throws IOException, InterruptedException {
        int rounds = quick ? 1 : ROUNDS;
        Map<Case, List<DriverRound.Result>> results = new LinkedHashMap<>();
        for (int round = 1; round <= rounds; round++) {
            System.err.println(device + ": round " + round + " of " + rounds);
            for (Case each : cases) {
                results.computeIfAbsent(each, _ -> new ArrayList<>())
                        .add(DriverRound.run(oracle, device, each.locking, each.chain));
            }
        }
        return results.entrySet().stream().map(entry -> row(device, entry.getKey(), entry.getValue())).toList();
    }

    private static Row row(String device, Case each, List<DriverRound.Result> rounds) {
        double oursNanos = Compare.median(rounds.stream().map(DriverRound.Result::oursNanos).toList());
        double stockNanos = Compare.median(rounds.stream().map(DriverRound.Result::stockNanos).toList());
        return new Row(device, each.locking, each.chain, rounded(oursNanos), rounded(stockNanos),
                rounded(oursNanos / stockNanos),
                rounds.stream().map(round -> rounded(round.oursNanos() / round.stockNanos())).toList(),
                rounded(rounds.stream().mapToDouble(DriverRound.Result::oursBytes).max().orElse(0)),
                rounds.getFirst().stockLocking());
    }

    private static double rounded(double value) {
        return Math.round(value * 100) / 100.0;
    }
}
