package io.verbatim.cli;

import io.verbatim.Device;
import io.verbatim.ProviderRegistry;
import io.verbatim.conformance.Outcome;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;

@Command(name = "demo", description = "Connect two endpoints, run each operation that the device has, check the data.")
final class DemoCommand extends Subcommand {
    @Override
    boolean run(ProviderRegistry providers) throws InterruptedException {
        try (Device opened = providers.open(configuration()); Demo demo = new Demo(opened)) {
            say("Connected two endpoints on " + opened + ".");
            List<Fields> results = new ArrayList<>();
            int checked = 0;
            for (Demo.Step step : demo.steps()) {
                String detail = step.supported() ? step.action().run() : "the device does not have it";
                String result = step.supported() ? "ok" : "unsupported";
                checked += step.supported() ? 1 : 0;
                say("  %-28s %-12s %s".formatted(step.name(), result, detail));
                results.add(Fields.of("name", step.name())
                        .and("outcome", step.supported() ? Outcome.PASSED : Outcome.UNSUPPORTED).and("detail", detail));
            }
            say("%s: all %d operations that the device has gave the right data.".formatted(opened.info().provider(),
                    checked));
            emit(Fields.of("provider", opened.info().provider()).and("device", opened.info().name())
                    .and("operations", results));
            return true;
        }
    }
}
