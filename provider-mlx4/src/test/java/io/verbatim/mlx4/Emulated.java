package io.verbatim.mlx4;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbatim.Completion;
import io.verbatim.CompletionQueue;
import io.verbatim.Configuration;
import io.verbatim.ConnectedPair;
import io.verbatim.Device;
import io.verbatim.Rdma;
import io.verbatim.SendRequest;
import io.verbatim.softnic.EmulatedDevice;
import java.time.Duration;
import java.util.List;

/** Opens the emulated adapter in one of its variants, and takes the steps that many tests share. */
final class Emulated {
    static final Duration PATIENCE = Duration.ofSeconds(60);

    private Emulated() {
    }

    /** Each option is {@code name=value}, or several of those with spaces between. */
    static Configuration configuration(String... options) {
        Configuration configuration = Configuration.empty().with("verbatim.provider", "mlx4").with("verbatim.backend",
                "emulated");
        for (String option : String.join(" ", options).split(" ", -1)) {
            if (!option.isEmpty()) {
                String[] parts = option.split("=", 2);
                String prefix = List.of("trace", "model-thread").contains(parts[0]) ? "verbatim." : "verbatim.mlx4.";
                configuration = configuration.with(prefix + parts[0], parts[1]);
            }
        }
        return configuration;
    }

    static Device open(String... options) {
        return Rdma.open(configuration(options));
    }

    static List<String> faults(Device device) {
        return device.extension(EmulatedDevice.class).orElseThrow().faults();
    }

    /** Posts a request with a completion, and waits for it to succeed. */
    static void run(ConnectedPair.End end, SendRequest request) throws InterruptedException {
        end.queuePair().postSend(request.signaled());
        awaitSuccess(end.completions());
    }

    static void awaitSuccess(CompletionQueue completions) throws InterruptedException {
        assertThat(completions.await(Completion::requireSuccess, 1, PATIENCE)).isOne();
    }
}
