package io.verbatim.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbatim.Completion;
import io.verbatim.Configuration;
import io.verbatim.ConnectedPair;
import io.verbatim.Device;
import io.verbatim.Poller;
import io.verbatim.Rdma;
import io.verbatim.SendRequest;
import io.verbatim.VerbsException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** What the core's poller does the same on every provider. */
@Timeout(60)
class PollerTest {
    @AutoClose
    private final Device device = Rdma.open(Configuration.empty().with("provider", "sim"));
    @AutoClose
    private final Poller poller = Poller.open();

    @Test
    void aFailureCancelsItsRegistrationAndGoesToItsHandler() throws InterruptedException {
        ConnectedPair pair = ConnectedPair.open(device);
        VerbsException thrown = new VerbsException(VerbsException.Reason.BUSY, "From the handler");
        List<VerbsException> told = new ArrayList<>();
        poller.register(pair.client().completions(), _ -> {
            throw thrown;
        }).onFailure(told::add);
        write(pair);
        assertThat(poller.await(Duration.ofSeconds(60))).isOne();

        write(pair);
        assertThat(poller.poll()).isZero();
        assertThat(told).containsExactly(thrown);
        assertThat(pair.client().completions().await(Completion::requireSuccess, Duration.ofSeconds(60))).isOne();
    }

    @Test
    void spinningOverManyQueuesMissesNothingOfOneThatWasLongIdle() throws InterruptedException {
        ConnectedPair pair = ConnectedPair.open(device);
        poller.register(pair.client().completions(), Completion::requireSuccess);
        for (int i = 0; i < 100; i++) {
            poller.register(device.createCompletionQueue(1), Completion::requireSuccess);
        }
        for (int round = 0; round < 200; round++) {
            assertThat(poller.poll()).isZero();
        }
        write(pair);
        // Within a JVM, the post has completed when it returns.
        assertThat(poller.poll()).isOne();
    }

    private static void write(ConnectedPair pair) {
        pair.client().queuePair().postSend(new SendRequest().write().signaled());
    }
}
