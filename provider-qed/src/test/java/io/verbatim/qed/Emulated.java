package io.verbatim.qed;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbatim.Completion;
import io.verbatim.CompletionQueue;
import io.verbatim.Configuration;
import io.verbatim.Device;
import io.verbatim.QueuePair;
import io.verbatim.QueuePairAddress;
import io.verbatim.Rdma;
import io.verbatim.SendRequest;
import io.verbatim.softnic.EmulatedDevice;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Opens the emulated adapter, and takes the steps that many tests share. */
public final class Emulated {
    public static final Duration PATIENCE = Duration.ofSeconds(60);

    private Emulated() {
    }

    /** Each option is {@code name=value}, where the name follows {@code verbatim.}. */
    public static Configuration configuration(String... options) {
        Configuration configuration =
                Configuration.empty().with("verbatim.provider", "qed").with("verbatim.backend", "emulated");
        for (String option : options) {
            String[] parts = option.split("=", 2);
            configuration = configuration.with("verbatim." + parts[0], parts[1]);
        }
        return configuration;
    }

    static Device open(String... options) {
        return Rdma.open(configuration(options));
    }

    static List<String> faults(Device device) {
        return device.extension(EmulatedDevice.class).orElseThrow().faults();
    }

    static long count(Device device, String counter) {
        return Objects.requireNonNull(device.counters().get(counter));
    }

    static long inUse(Device device, String pool) {
        return device.pools().stream().filter(each -> each.name().equals(pool)).findFirst().orElseThrow().inUse();
    }

    /** Posts a request with a completion, and waits for it to succeed. */
    static void run(QueuePair queuePair, SendRequest request) throws InterruptedException {
        queuePair.postSend(request.signaled());
        assertThat(queuePair.spec().sendCompletions().await(Completion::requireSuccess, 1, PATIENCE)).isOne();
    }

    /** The next completions, each as its id and status. */
    static List<String> take(CompletionQueue completions, int count) throws InterruptedException {
        List<String> taken = new ArrayList<>();
        while (taken.size() < count) {
            assertThat(completions.await(done -> taken.add(done.id() + " " + done.status()), 1, PATIENCE)).isOne();
        }
        return taken;
    }

    static void connect(QueuePair one, QueuePair other) {
        QueuePairAddress first = one.address();
        one.connectTo(other.address());
        other.connectTo(first);
    }
}
