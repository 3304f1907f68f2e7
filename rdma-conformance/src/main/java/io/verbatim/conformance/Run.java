package io.verbatim.conformance;

import static io.verbatim.VerbsException.Reason.CLOSED;
import static io.verbatim.VerbsException.Reason.CONFIGURATION;
import static io.verbatim.VerbsException.Reason.INVALID_STATE;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.verbatim.Capabilities;
import io.verbatim.Device;
import io.verbatim.DeviceInfo;
import io.verbatim.ProviderRegistry;
import io.verbatim.VerbsException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One pass over the selected cases: gives each its bench and its deadline, and judges how it ended. */
final class Run {
    private static final int PATIENCES_PER_CASE = 15;
    private static final int STACK_LINES = 8;
    /** Where a device model counts what real hardware might have let pass, or not. */
    private static final String FAULTS = "device_faults";
    private static final String LINK = "link";

    /** One result to come. */
    record Step(String name, Rule rule, Supplier<Result> action) {
    }

    private final Setup setup;
    private final ProviderRegistry providers;
    private final DeviceInfo device;
    private final List<Capabilities> ends = new ArrayList<>();
    private final Catalog catalog;
    private final List<Step> steps = new ArrayList<>();
    private final List<Result> results = new ArrayList<>();

    Run(Setup setup) {
        this.setup = setup;
        providers = ProviderRegistry.discover(setup.loader());
        try (Device opened = providers.open(setup.configuration())) {
            device = opened.info();
            ends.add(opened.capabilities());
        }
        if (setup.peer() != null) {
            try (Device opened = providers.open(setup.peer())) {
                requireOneLink(device, opened.info());
                ends.add(opened.capabilities());
            }
        }
        catalog = new Catalog(new Declarations(device.provider(), setup.loader()));
        catalog.strayDeviations().forEach(stray -> steps.add(new Step(stray.name(), stray.rule(), () -> stray)));
        catalog.select(setup.selectors())
                .forEach(each -> steps.add(new Step(each.name(), each.rule(), () -> judge(each))));
    }

    /** Otherwise each of hundreds of cases would wait out its patience. Only a software adapter names its link. */
    private static void requireOneLink(DeviceInfo near, DeviceInfo far) {
        String nearLink = near.details().get(LINK);
        String farLink = far.details().get(LINK);
        if (nearLink != null && farLink != null && !nearLink.equals(farLink)) {
            throw new VerbsException(CONFIGURATION, "The device has verbatim.link=" + nearLink + " and its peer"
                    + " verbatim.link=" + farLink + ", so they cannot reach each other. Give both the same.");
        }
    }

    List<Step> steps() {
        return steps;
    }

    Result take(Step step) {
        Result result = step.action().get();
        results.add(result);
        return result;
    }

    int taken() {
        return results.size();
    }

    Report report() {
        return new Report(device, setup.seed(), results);
    }

    private Result judge(CaseMethod each) {
        long start = System.nanoTime();
        Throwable thrown = each.needs().stream().filter(need -> !ends.stream().allMatch(need::isMetBy)).findFirst()
                .<Throwable>map(need -> new Bench.Lacking(need.description())).orElse(null);
        if (thrown == null) {
            thrown = runWithDeadline(each);
        }
        Duration time = Duration.ofNanos(System.nanoTime() - start);
        Deviation declared = catalog.deviationsOf(each)
                .filter(deviation -> deviation.holdsFor(device, ends.getFirst(), setup.configuration())).findFirst()
                .orElse(null);
        if (thrown instanceof Bench.Lacking lacking && lacking.getSuppressed().length == 0) {
            return new Result(each.name(), each.rule(), Outcome.UNSUPPORTED, "Needs " + lacking.getMessage() + ".",
                    time, null);
        }
        if (declared == null) {
            return thrown == null
                    ? new Result(each.name(), each.rule(), Outcome.PASSED, "", time, null)
                    : failure(each, describe(thrown), time, thrown);
        }
        return thrown == null
                ? failure(each, "It passes, but is declared a deviation at " + declared.origin() + ". Remove that.",
                        time, null)
                : new Result(each.name(), each.rule(), Outcome.DEVIATION, declared.reason(), time, thrown);
    }

    /** Returns what the case threw. It gets a thread of its own, so that one which hangs can be left behind. */
    private @Nullable Throwable runWithDeadline(CaseMethod each) {
        AtomicReference<@Nullable Throwable> thrown = new AtomicReference<>();
        Thread thread = Thread.ofPlatform().daemon().name("conformance " + each.name()).unstarted(() -> {
            try {
                runOn(new Bench(setup, providers, setup.seed() * 31 + each.name().hashCode()), each);
            } catch (Throwable failure) {
                thrown.set(failure);
            }
        });
        thread.setContextClassLoader(setup.loader());
        thread.start();
        Duration deadline = setup.patience().multipliedBy(PATIENCES_PER_CASE);
        try {
            if (thread.join(deadline)) {
                return thrown.get();
            }
            AssertionError late = new AssertionError("The case did not end within " + deadline.toMillis() + " ms.");
            late.setStackTrace(thread.getStackTrace());
            return late;
        } catch (InterruptedException interrupted) {
            letClose(thread);
            Thread.currentThread().interrupt();
            throw new VerbsException(INVALID_STATE, "The conformance run was interrupted.", interrupted);
        } finally {
            thread.interrupt();
        }
    }

    private static void runOn(Bench bench, CaseMethod each) throws Throwable {
        try (AutoCloseable _ = bench::close) {
            long faults = faultsOf(bench.device()).orElse(0L);
            long peerFaults = faultsOf(bench.peerDevice()).orElse(0L);
            each.run(bench);
            assertEquals(faults, faultsOf(bench.device()).orElse(faults),
                    "The driver broke a hardware rule, which the log names. The counter " + FAULTS);
            assertEquals(peerFaults, faultsOf(bench.peerDevice()).orElse(peerFaults),
                    "The peer's driver broke a hardware rule, which the log names. Its counter " + FAULTS);
        }
    }

    /** Stops a case, and waits while it closes its devices and removes its files. */
    private void letClose(Thread running) {
        running.interrupt();
        try {
            running.join(setup.patience());
        } catch (InterruptedException again) {
            // The caller will not wait.
        }
    }

    /** Empty if the device has no such counter, or the case has closed it. */
    private static Optional<Long> faultsOf(Device opened) {
        try {
            return Optional.ofNullable(opened.counters().get(FAULTS));
        } catch (VerbsException refusal) {
            if (refusal.reason() != CLOSED) {
                throw refusal;
            }
            return Optional.empty();
        }
    }

    private Result failure(CaseMethod each, String problem, Duration time, @Nullable Throwable cause) {
        String message = String.join("\n", problem, each.rule().toString(), "Seed: " + setup.seed(),
                "Run it again: " + RerunCommand.of(setup, device.provider(), each.name()),
                "  or in the provider's tests: -D" + ProviderConformance.ONLY + "=" + each.name() + " -D"
                        + ProviderConformance.SEED + "=" + setup.seed());
        return new Result(each.name(), each.rule(), Outcome.FAILED, message, time, cause);
    }

    private static String describe(Throwable thrown) {
        StringBuilder text = new StringBuilder(
                thrown instanceof AssertionError ? String.valueOf(thrown.getMessage()) : thrown.toString());
        Arrays.stream(thrown.getStackTrace()).takeWhile(frame -> !frame.getClassName().contains(".reflect."))
                .filter(frame -> !frame.getClassName().startsWith("org.junit.")).limit(STACK_LINES)
                .forEach(frame -> text.append("\n    at ").append(frame));
        if (thrown.getCause() != null) {
            text.append("\n  caused by ").append(thrown.getCause());
        }
        Arrays.stream(thrown.getSuppressed()).forEach(also -> text.append("\n  and then ").append(also));
        return text.toString();
    }
}
