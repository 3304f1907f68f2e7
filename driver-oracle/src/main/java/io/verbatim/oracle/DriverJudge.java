package io.verbatim.oracle;

import io.verbatim.oracle.judge.Example;
import io.verbatim.oracle.judge.LiveRun;
import io.verbatim.oracle.judge.StockDriver;
import io.verbatim.oracle.kernel.DeviceType;
import io.verbatim.oracle.kernel.StandIn;
import io.verbatim.oracle.model.ModelCheck;
import io.verbatim.oracle.text.ScenarioException;
import io.verbatim.oracle.text.Words;
import io.verbatim.oracle.vendor.Devices;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;
import java.util.function.Predicate;
import java.util.stream.LongStream;

/** {@code tools/driver-judge}: compares Java drivers with the stock ones. The first argument is the oracle's folder. */
public final class DriverJudge {
    private static final String USAGE = """
            usage: driver-judge examples [DEVICE...]              the recorded traces
                   driver-judge random [DEVICE...] [seeds=1-200]  random scenarios, live
                   driver-judge model [DEVICE...] [seeds=1-40]    the stock driver on our device model
                   driver-judge scenario DEVICE seeds=N           print the scenario of a seed
                   driver-judge live DEVICE [KNOB=VALUE...]       the scenario on standard input, live""";
    private static final int MISTAKE = 2;
    private static final int DIFFERENCES_SHOWN = 3;

    private record Verdict(long seed, Optional<String> fault) {
    }

    private final Path folder;
    private final Path launcher;

    private DriverJudge(Path folder) {
        this.folder = folder;
        this.launcher = folder.resolve("run");
    }

    public static void main(String[] arguments) throws IOException {
        Words words = new Words(List.of(arguments));
        try {
            System.exit(new DriverJudge(Path.of(words.first())).run(words) ? 0 : 1);
        } catch (ScenarioException mistake) {
            System.err.println("driver-judge: " + mistake.getMessage() + "\n" + USAGE);
            System.exit(MISTAKE);
        }
    }

    private boolean run(Words words) throws IOException {
        String mode = words.first();
        List<String> range = Words.split(words.value("seeds", mode.equals("model") ? "1-40" : "1-200"), "-");
        long first = Words.number(range.isEmpty() ? "" : range.getFirst());
        long last = Words.number(range.getLast());
        if (last < first) {
            throw new ScenarioException("the seeds must ascend");
        }
        if (words.isEmpty()) {
            Devices.ALL.stream().filter(type -> !type.hasDriver())
                    .forEach(type -> System.err.println(type + ": not judged, since its provider is not a dependency"));
        }
        return switch (mode) {
            case "examples" -> {
                List<Example> examples = Example.in(folder.resolve("examples"));
                yield forEach(words, type -> examples(type, examples));
            }
            case "random" -> forEach(words, type -> seeds(mode, type, LongStream.rangeClosed(first, last).parallel(),
                    seed -> random(type, seed)));
            case "model" -> models(words, first, last);
            case "scenario" -> {
                Example example = LiveRun.record(launcher, Devices.named(words.first()), first);
                System.out.println("# " + example.device());
                example.scenario().forEach(System.out::println);
                yield true;
            }
            case "live" -> live(Devices.named(words.first()).with(words.rest()));
            default -> throw new ScenarioException("unknown command '" + mode + "'");
        };
    }

    /** Judges every device that is named, or all that have a driver, even after one fails. */
    private static boolean forEach(Words names, Predicate<DeviceType> judge) {
        List<DeviceType> types = names.isEmpty()
                ? Devices.withDrivers()
                : names.rest().stream().map(Devices::named).toList();
        return types.stream().filter(judge.negate()).toList().isEmpty();
    }

    private static boolean examples(DeviceType type, List<Example> all) {
        List<Example> examples = all.stream().filter(example -> example.device().type().equals(type)).toList();
        long same = examples.stream().filter(example -> show(example, example.firstDifference())).count();
        System.out.println(type + ": " + same + " of " + examples.size() + " recorded traces match");
        return same > 0 && same == examples.size();
    }

    private Optional<String> random(DeviceType type, long seed) {
        Example example;
        try {
            example = LiveRun.record(launcher, type, seed);
        } catch (IllegalStateException stockFailed) {
            return Optional.of(stockFailed.getMessage() + "\n");
        }
        return LiveRun.firstRefusal(example).or(example::firstDifference).map(text -> example.device() + "\n" + text);
    }

    /** One seed at a time, since contexts with equal settings share an emulated device. */
    private boolean models(Words names, long first, long last) {
        return forEach(names, type -> seeds("model", type, LongStream.rangeClosed(first, last),
                seed -> ModelCheck.firstFault(launcher, type, seed)));
    }

    private static boolean seeds(String mode, DeviceType type, LongStream seeds, LongFunction<Optional<String>> judge) {
        List<Verdict> verdicts = seeds.mapToObj(seed -> new Verdict(seed, judge.apply(seed))).toList();
        List<Verdict> failed = verdicts.stream().filter(verdict -> verdict.fault.isPresent()).toList();
        failed.stream().limit(DIFFERENCES_SHOWN).forEach(verdict -> System.out.println(verdict.fault.orElseThrow()
                + "Again: tools/driver-judge " + mode + " " + type + " seeds=" + verdict.seed + "\n"));
        System.out.println(type + ": " + (verdicts.size() - failed.size()) + " of " + verdicts.size() + " " + mode
                + " scenarios pass"
                + (failed.isEmpty() ? "" : "; not the seeds " + failed.stream().map(Verdict::seed).toList()));
        return failed.isEmpty();
    }

    private boolean live(StandIn device) {
        try (StockDriver stock = new StockDriver(launcher, device, "trace")) {
            new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8)).lines().forEach(stock::send);
            Example example = Example.of("The scenario", stock.finish());
            boolean same = show(example, example.firstDifference());
            System.out.println(same ? "The traces match." : "The traces differ.");
            return same;
        }
    }

    private static boolean show(Example example, Optional<String> difference) {
        difference.ifPresent(text -> System.out.println(example + " (" + example.device() + ")\n" + text));
        return difference.isEmpty();
    }
}
