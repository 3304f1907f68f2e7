package io.verbatim.cli.perf;

import java.time.Duration;

/** Judges from the compilers' running total whether the JIT has settled. It remembers from one size to the next. */
final class WarmUp {
    private static final Duration SHORTEST = Duration.ofMillis(100);
    private static final Duration LONGEST = Duration.ofSeconds(10);
    /** Settled means that compiling took less than the first time during the second. It never stops altogether. */
    private static final long QUIET_MILLIS = 50;
    private static final Duration QUIET_TIME = Duration.ofMillis(500);

    private long compiledMillis;
    private long quietNanos;
    private long elapsedNanos;

    void begin() {
        elapsedNanos = 0;
    }

    void note(long nanos, long totalCompilationMillis) {
        elapsedNanos += nanos;
        quietNanos += nanos;
        if (totalCompilationMillis - compiledMillis >= QUIET_MILLIS) {
            compiledMillis = totalCompilationMillis;
            quietNanos = 0;
        }
    }

    Duration elapsed() {
        return Duration.ofNanos(elapsedNanos);
    }

    boolean isSettled() {
        return elapsedNanos >= (quietNanos >= QUIET_TIME.toNanos() ? SHORTEST : LONGEST).toNanos();
    }
}
