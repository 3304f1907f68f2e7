package io.verbatim.conformance;

import io.verbatim.DeviceInfo;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The results of one run. Immutable. */
public final class Report {
    private final DeviceInfo device;
    private final long seed;
    private final List<Result> results;

    Report(DeviceInfo device, long seed, List<Result> results) {
        this.device = device;
        this.seed = seed;
        this.results = List.copyOf(results);
    }

    /** The device that was judged. */
    public DeviceInfo device() {
        return device;
    }

    public long seed() {
        return seed;
    }

    /** In the order of the rules. */
    public List<Result> results() {
        return results;
    }

    public int count(Outcome outcome) {
        return (int) results.stream().filter(result -> result.outcome() == outcome).count();
    }

    public boolean succeeded() {
        return count(Outcome.FAILED) == 0;
    }

    /** A report for each {@link Rule#chapter()}, in order: one column of a provider-by-feature table. */
    public Map<String, Report> byChapter() {
        return results.stream().collect(Collectors.groupingBy(result -> result.rule().chapter(), LinkedHashMap::new,
                Collectors.collectingAndThen(Collectors.toList(), part -> new Report(device, seed, part))));
    }

    /** Writes the XML that CI servers read. Unsupported cases and deviations are "skipped", each under its own type. */
    public void writeJUnitXml(Path file) throws IOException {
        JUnitXml.write(this, file);
    }

    @Override
    public String toString() {
        return "%s: %d passed, %d failed, %d unsupported, %d deviations (seed %d)".formatted(device,
                count(Outcome.PASSED), count(Outcome.FAILED), count(Outcome.UNSUPPORTED), count(Outcome.DEVIATION),
                seed);
    }
}
