package io.verbatim.benchmarks;

import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;

/** {@code benchmarks/compare}: runs a native peer and us in turn, and prints the ratios. */
@Command(name = "benchmarks/compare", mixinStandardHelpOptions = true, subcommands = CompareDrivers.class,
        description = "Runs a native peer and Verbatim in turn, and prints the ratios.")
public final class Compare {
    private Compare() {
    }

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new Compare()).setExecutionExceptionHandler((failure, command, _) -> {
            command.getErr().println("compare: " + failure.getMessage());
            return CommandLine.ExitCode.SOFTWARE;
        }).execute(arguments));
    }

    static double median(List<Double> values) {
        List<Double> sorted = values.stream().sorted().toList();
        return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
    }
}
