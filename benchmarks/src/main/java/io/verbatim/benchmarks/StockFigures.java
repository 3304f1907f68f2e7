package io.verbatim.benchmarks;

import io.verbatim.oracle.text.Words;
import java.util.Comparator;
import java.util.List;

/** What one run of {@code vendor-oracle/run bench} printed. */
record StockFigures(List<String> lines) {
    /** A stock driver that cannot drop its locks is compared as it is. */
    String lockingFor(String wanted, int chain) {
        return medians(wanted, chain).isEmpty() ? DriverBenchmark.LOCKED : wanted;
    }

    /** The median cost of a request through the better of the driver's posting interfaces. */
    double nanos(String locking, int chain) {
        return medians(lockingFor(locking, chain), chain).stream().min(Comparator.naturalOrder()).orElseThrow(
                () -> new IllegalStateException("The oracle's benchmark has no chain of " + chain + ": " + lines));
    }

    private List<Double> medians(String locking, int chain) {
        return lines.stream().map(Words::of)
                .filter(words -> words.value("locking", "").equals(locking) && words.integer("chain", 0) == chain)
                .map(words -> Double.parseDouble(words.value("median", ""))).toList();
    }
}
