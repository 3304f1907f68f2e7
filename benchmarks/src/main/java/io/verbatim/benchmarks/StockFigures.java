package io.verbatim.benchmarks;

import io.verbatim.oracle.text.Words;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What {@code vendor-oracle/run turns} printed for the turns of one case. */
record StockFigures(List<String> lines) {
    /** Not always the one that was asked for, since some stock drivers cannot drop their locks. */
    String locking() {
        return measurements().findFirst().orElseThrow(this::empty).value("locking", "");
    }

    /** The cost of a request in the median turn, through the better of the driver's posting interfaces. */
    double nanos() {
        return measurements()
                .collect(Collectors.groupingBy(words -> words.value("api", ""),
                        Collectors.mapping(words -> Double.valueOf(words.value("median", "")), Collectors.toList())))
                .values().stream().map(Compare::median).min(Comparator.naturalOrder()).orElseThrow(this::empty);
    }

    private Stream<Words> measurements() {
        return lines.stream().filter(line -> line.contains("median=")).map(Words::of);
    }

    private IllegalStateException empty() {
        return new IllegalStateException("The oracle's benchmark measured nothing: " + lines);
    }
}
