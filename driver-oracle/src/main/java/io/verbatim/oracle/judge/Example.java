package io.verbatim.oracle.judge;

import io.verbatim.oracle.kernel.StandIn;
import io.verbatim.oracle.scenario.Session;
import io.verbatim.oracle.text.Words;
import io.verbatim.oracle.vendor.Devices;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A recorded trace of the stock driver. It holds its own device line and scenario. */
public record Example(String name, StandIn device, List<String> trace) {
    /** Reads the {@code .trace} files of a folder. */
    public static List<Example> in(Path folder) throws IOException {
        List<Example> examples = new ArrayList<>();
        try (Stream<Path> files = Files.list(folder)) {
            for (Path file : files.filter(path -> path.toString().endsWith(".trace")).sorted().toList()) {
                examples.add(of(file.getFileName().toString(), Files.readAllLines(file)));
            }
        }
        return examples;
    }

    public static Example of(String name, List<String> trace) {
        List<String> words = Words.split(trace.getFirst(), " ");
        return new Example(name, Devices.parse(words.subList(1, words.size())), trace);
    }

    public List<String> scenario() {
        return Step.split(trace).stream().skip(1).map(Step::command).toList();
    }

    /** Runs the scenario on the Java driver. */
    public Optional<String> firstDifference() {
        return Comparison.firstDifference(device, trace, Session.trace(device, scenario()));
    }

    @Override
    public String toString() {
        return name;
    }
}
