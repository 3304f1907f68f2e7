package io.verbatim.oracle.judge;

import io.verbatim.oracle.kernel.DeviceType;
import io.verbatim.oracle.random.ScenarioGenerator;
import io.verbatim.oracle.random.Stage;
import java.nio.file.Path;
import java.util.Optional;

/** Plays a random scenario on the stock driver as it is made. */
public final class LiveRun implements Stage {
    private final StockDriver stock;

    private LiveRun(StockDriver stock) {
        this.stock = stock;
    }

    /** Returns the trace; {@code launcher} is the path of {@code tools/vendor-oracle/run}. */
    public static Example record(Path launcher, DeviceType type, long seed) {
        ScenarioGenerator generator = new ScenarioGenerator(type, seed);
        try (StockDriver stock = new StockDriver(launcher, generator.device(), "trace")) {
            generator.play(new LiveRun(stock));
            return Example.of(type + " seed " + seed, stock.finish());
        }
    }

    /** A random scenario is meant to be valid, and a refusal would exempt its step from the comparison. */
    public static Optional<String> firstRefusal(Example example) {
        return Step.split(example.trace()).stream().filter(Step::hasRefusal).findFirst()
                .map(step -> "The stock driver refused step " + step.number() + ": " + step.command() + "\n"
                        + step.refusals() + "\n");
    }

    @Override
    public void run(String line) {
        stock.send(line);
    }

    @Override
    public String create(String line) {
        stock.send(line);
        String answer;
        do {
            answer = stock.next();
            if (answer.startsWith("failed ")) {
                throw new IllegalStateException("The stock driver refused '" + line + "': " + answer);
            }
        } while (!answer.startsWith("granted "));
        return answer;
    }
}
