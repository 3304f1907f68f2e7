package io.verbatim.conformance;

import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What became of one case. Immutable. */
public final class Result {
    private final String name;
    private final Rule rule;
    private final Outcome outcome;
    private final String message;
    private final Duration time;
    private final @Nullable Throwable cause;

    Result(String name, Rule rule, Outcome outcome, String message, Duration time, @Nullable Throwable cause) {
        this.name = name;
        this.rule = rule;
        this.outcome = outcome;
        this.message = message;
        this.time = time;
        this.cause = cause;
    }

    /** The case's name, which {@link Conformance#withSelection} takes. */
    public String name() {
        return name;
    }

    public Rule rule() {
        return rule;
    }

    public Outcome outcome() {
        return outcome;
    }

    /** Empty for a pass. For a failure, several lines: what went wrong, the rule, the seed and how to run it again. */
    public String message() {
        return message;
    }

    public Duration time() {
        return time;
    }

    /** What the case threw. */
    public Optional<Throwable> cause() {
        return Optional.ofNullable(cause);
    }

    @Override
    public String toString() {
        return outcome + " " + rule.number() + " " + name + (message.isEmpty() ? "" : ": " + message);
    }
}
