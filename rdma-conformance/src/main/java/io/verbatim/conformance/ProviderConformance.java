package io.verbatim.conformance;

import io.verbatim.Configuration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * The suite as a JUnit 5 test. A provider's tests extend it:
 *
 * {@snippet :
 * class AcmeConformanceTest extends ProviderConformance {
 *     protected Configuration configuration() {
 *         return Configuration.empty().with("provider", "acme").with("backend", "emulated");
 *     }
 * }
 * }
 *
 * JUnit shows unsupported cases and deviations as skipped, with the reason. The system properties
 * {@code conformance.only} and {@code conformance.seed} mean what {@link Conformance#withSelection} and {@link Conformance#withSeed} do.
 */
public abstract class ProviderConformance {
    static final String ONLY = "conformance.only";
    static final String SEED = "conformance.seed";

    protected ProviderConformance() {
    }

    /** Selects the device to judge. */
    protected abstract Configuration configuration();

    /** Override it to set a peer or the patience. */
    protected Conformance customize(Conformance conformance) {
        return conformance;
    }

    @TestFactory
    protected final Stream<DynamicTest> conformance() {
        Conformance conformance = customize(Conformance.of(configuration()));
        String only = System.getProperty(ONLY);
        String seed = System.getProperty(SEED);
        conformance = only == null ? conformance : conformance.withSelection(only);
        conformance = seed == null ? conformance : conformance.withSeed(Long.parseLong(seed.strip()));
        Run run = conformance.prepare();
        return run.steps().stream()
                .map(step -> DynamicTest.dynamicTest(step.rule().number() + " " + step.name(),
                        () -> tell(run.take(step))))
                .onClose(() -> System.out.println(run.report()));
    }

    private static void tell(Result result) {
        switch (result.outcome()) {
            case PASSED -> {
            }
            case FAILED ->
                    throw new AssertionError(result.name() + ": " + result.message(), result.cause().orElse(null));
            case UNSUPPORTED, DEVIATION -> Assumptions.abort(result.toString());
        }
    }
}
