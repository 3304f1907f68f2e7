package io.verbatim.system.local;

import static io.verbatim.CompletionStatus.RETRY_EXC_ERR;
import static io.verbatim.CompletionStatus.SUCCESS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.verbatim.Connection;
import io.verbatim.ConnectionOptions;
import io.verbatim.Listener;
import io.verbatim.QueuePair;
import io.verbatim.QueuePairType;
import io.verbatim.SendRequest;
import io.verbatim.VerbsException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Peers that die or stop, and a folder that cannot be used. */
@Timeout(value = 3, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class LostPeerTest {
    private static final ConnectionOptions IMPATIENT = Node.OPTIONS.withAckTimeout(Duration.ofMillis(4))
            .withRetryCount(2);

    private final Path folder;

    LostPeerTest(@TempDir Path temporary) {
        folder = temporary.resolve("link");
    }

    @Test
    void aKilledPeerIsNoticedAndItsFilesAreClearedAway() throws Exception {
        try (Child doomed = new Child("sim", folder); Node node = new Node("sim", folder)) {
            int port = doomed.listen(0);
            Connection managed = node.connect(port);
            QueuePair byHand = node.domain.createQueuePair(node.spec(QueuePairType.RC));
            byHand.connectTo(doomed.pair(byHand), IMPATIENT);

            doomed.kill();

            assertThat(managed.awaitEnd(Node.PATIENCE).orElseThrow()).hasMessageContaining("without disconnecting");
            assertThat(node.run(byHand, new SendRequest().write())).isEqualTo(RETRY_EXC_ERR);
            assertThatExceptionOfType(VerbsException.class).isThrownBy(() -> node.connect(port))
                    .withMessageContaining("nothing listens");
        }
        assertThat(folder.toFile().list()).containsExactly("claims");
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aStoppedPeerHoldsNothingUpForEverAndRunsNoRequestTwice() throws Exception {
        try (Child child = new Child("sim", folder); Node node = new Node("sim", folder)) {
            int port = child.listen(0);
            Connection patient = node.connect(port, Node.OPTIONS.withAckTimeout(Duration.ofSeconds(1)));
            Connection idle = node.connect(port, IMPATIENT.withKeepAlive(Duration.ofMillis(5)));
            QueuePair unreliable = node.domain.createQueuePair(node.spec(QueuePairType.UC));
            unreliable.connectTo(child.pair(unreliable));

            child.stop();

            assertThat(idle.awaitEnd(Node.PATIENCE).orElseThrow()).hasMessageContaining("RETRY_EXC_ERR");
            long retries = node.device.counters().getOrDefault("retries", 0L);
            patient.queuePair().postSend(new SendRequest().fetchAndAdd(1).result(node.allocated, 0)
                    .remote(Node.memoryOf(patient, 0), 0).signaled());
            while (node.device.counters().getOrDefault("retries", 0L) == retries) {
                assertThat(patient.awaitEnd(Duration.ofMillis(10))).isEmpty();
            }
            assertThat(node.run(unreliable, new SendRequest().send(node.allocated, 0, Node.MEMORY_BYTES)))
                    .as("a send that is larger than the ring").isEqualTo(SUCCESS);

            child.resume();

            assertThat(node.await(1)).containsExactly(SUCCESS);
            assertThat(node.add(patient, 1)).isOne();
        }
        // The child was killed with no survivor to see it, so the next device clears up.
        assertThat(folder.toFile().list()).hasSizeGreaterThan(1);
        new Node("sim", folder).close();
        assertThat(folder.toFile().list()).containsExactly("claims");
    }

    @Test
    void withoutItsFolderTheLinkStillJoinsTheDevicesOfOneJvm() throws Exception {
        try (Node node = new Node("sim", folder.resolve("missing")); Node other = new Node("mlx5", folder)) {
            Listener listener = node.device.listen(Node.loopback(0));
            int port = listener.address().getPort();
            Connection connection =
                    other.domain.prepare(listener.address(), other.spec(QueuePairType.RC), Node.OPTIONS);
            connection.start();
            listener.accept(node.domain, node.spec(QueuePairType.RC), Node.OPTIONS);
            connection.establish();
            listener.close();

            assertThat(other.run(connection.queuePair(), new SendRequest().write())).isEqualTo(SUCCESS);
            assertThatExceptionOfType(VerbsException.class).isThrownBy(() -> node.connect(port))
                    .withMessageContainingAll("missing", "verbatim.local-folder");
        }
    }
}
