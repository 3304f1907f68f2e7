package io.verbatim.conformance;

import static io.verbatim.VerbsException.Reason.INVALID_ARGUMENT;

import io.verbatim.Configuration;
import io.verbatim.VerbsException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;

/**
 * Runs the suite from a program. Immutable: each setting returns a copy.
 *
 * {@snippet :
 * Report report = Conformance.of(configuration).withSelection("7").run(progress -> System.out.println(progress.result()));
 * }
 */
public final class Conformance {
    static final Duration DEFAULT_PATIENCE = Duration.ofSeconds(20);

    private final Setup setup;

    private Conformance(Setup setup) {
        this.setup = setup;
    }

    /** The whole suite, with a fresh seed, on the device that the configuration selects. */
    public static Conformance of(Configuration configuration) {
        ClassLoader loader = Objects.requireNonNullElse(Thread.currentThread().getContextClassLoader(),
                ClassLoader.getSystemClassLoader());
        return new Conformance(new Setup(configuration, null, List.of(), ThreadLocalRandom.current().nextInt(1 << 30),
                DEFAULT_PATIENCE, loader));
    }

    /** Puts the far end of each connection on a second device, perhaps of another provider. */
    public Conformance withPeer(Configuration peer) {
        return new Conformance(new Setup(setup.configuration(), peer, setup.selectors(), setup.seed(), setup.patience(),
                setup.loader()));
    }

    /** Keeps only some cases: rules ("7.1"), chapters ("7") or cases ("Send.deliversItsBytes"), with commas between. */
    public Conformance withSelection(String selection) {
        List<String> selectors = Arrays.stream(selection.split(",", -1)).map(String::strip).toList();
        return new Conformance(new Setup(setup.configuration(), setup.peer(), selectors, setup.seed(), setup.patience(),
                setup.loader()));
    }

    /** A case's random choices depend only on this seed and its name. */
    public Conformance withSeed(long seed) {
        return new Conformance(new Setup(setup.configuration(), setup.peer(), setup.selectors(), seed, setup.patience(),
                setup.loader()));
    }

    /** How long a case waits for any one thing before it fails: 20 seconds. A whole case gets 15 times as long. */
    public Conformance withPatience(Duration patience) {
        if (!patience.isPositive()) {
            throw new VerbsException(INVALID_ARGUMENT, "The patience is " + patience + ", but must be positive.");
        }
        return new Conformance(new Setup(setup.configuration(), setup.peer(), setup.selectors(), setup.seed(), patience,
                setup.loader()));
    }

    /** Where providers, and their rules, cases and deviations, are found. The thread's context loader unless set. */
    public Conformance withClassLoader(ClassLoader loader) {
        return new Conformance(new Setup(setup.configuration(), setup.peer(), setup.selectors(), setup.seed(),
                setup.patience(), loader));
    }

    /**
     * Runs the cases one after another, each on a newly opened device.
     *
     * @param listener called on this thread after each case
     * @throws VerbsException if the device cannot be opened, the selection is empty or a declaration is malformed
     */
    public Report run(Consumer<Progress> listener) {
        Run run = prepare();
        for (Run.Step step : run.steps()) {
            Result result = run.take(step);
            listener.accept(new Progress(run.taken(), run.steps().size(), result));
        }
        return run.report();
    }

    Run prepare() {
        return new Run(setup);
    }

    /** How far a run has come. Immutable. */
    public static final class Progress {
        private final int done;
        private final int total;
        private final Result result;

        private Progress(int done, int total, Result result) {
            this.done = done;
            this.total = total;
            this.result = result;
        }

        public int done() {
            return done;
        }

        public int total() {
            return total;
        }

        /** The case that has just ended. */
        public Result result() {
            return result;
        }
    }
}
