package io.verbatim.benchmarks;

/** What a comparison measures. */
enum Metric {
    /** The median of one run. */
    LATENCY("p50Micros", "us", 1),
    RATE("messagesPerSecond", "M/s", 1e6),
    BANDWIDTH("bytesPerSecond", "GB/s", 1e9);

    /** Its name in JSON, which also gives its unit there. */
    final String field;
    final String shownUnit;
    final double perShownUnit;

    Metric(String field, String shownUnit, double perShownUnit) {
        this.field = field;
        this.shownUnit = shownUnit;
        this.perShownUnit = perShownUnit;
    }

    boolean lowerIsBetter() {
        return this == LATENCY;
    }

    /** The figure of a run that moved messages of that size at that rate. */
    double ofRate(double messagesPerSecond, int size) {
        return this == BANDWIDTH ? messagesPerSecond * size : messagesPerSecond;
    }
}
