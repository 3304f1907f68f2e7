package io.verbatim.system.local;

import static io.verbatim.CompletionStatus.SUCCESS;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbatim.Connection;
import io.verbatim.QueuePairType;
import io.verbatim.RemoteMemory;
import io.verbatim.SendRequest;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** What any link must bear between two processes. */
@Timeout(value = 3, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class EveryLinkTest {
    private final Path folder;

    EveryLinkTest(@TempDir Path temporary) {
        folder = temporary.resolve("link");
    }

    /** For each link, the test's {@link Node} and its child's. */
    static List<Arguments> links() {
        return List.of(Arguments.of("sim link=local", "sim link=local"),
                Arguments.of("sim link=iwarp", "qed link=iwarp personality=iwarp"));
    }

    @ParameterizedTest
    @MethodSource("links")
    @EnabledOnOs(OS.LINUX)
    void aKilledPeerFailsRequestsAndCanRestartOnItsPort(String own, String peer) throws Exception {
        try (Child doomed = new Child(peer, folder); Node node = new Node(own, folder)) {
            int port = doomed.listen(0);
            Connection busy = node.connect(port);
            Connection idle = node.connect(port, Node.OPTIONS.withKeepAlive(Duration.ofMillis(20)));
            RemoteMemory oldMemory = Node.memoryOf(busy, 0);
            SendRequest read = new SendRequest().read(node.allocated, 0, Long.BYTES, oldMemory, 0).signaled();
            assertThat(node.run(busy.queuePair(), read)).isEqualTo(SUCCESS);
            doomed.stop();
            for (int i = 0; i < Node.DEPTH; i++) {
                busy.queuePair().postSend(read);
            }

            doomed.kill();

            assertThat(node.await(Node.DEPTH)).doesNotContain(SUCCESS);
            assertThat(idle.awaitEnd(Node.PATIENCE)).isPresent();
            try (Child successor = new Child(peer, folder)) {
                assertThat(successor.listen(port)).isEqualTo(port);
                Connection renewed = node.connect(port);
                RemoteMemory memory = Node.memoryOf(renewed, 0);
                assertThat(node.run(renewed.queuePair(), read.remote(memory, 0))).isEqualTo(SUCCESS);
                assertThat(node.run(renewed.queuePair(), read.remote(memory.address(), oldMemory.key())))
                        .isNotEqualTo(SUCCESS);
            }
        }
    }

    @ParameterizedTest
    @MethodSource("links")
    void aThousandActiveConnectionsTakeNoFurtherThread(String own, String peer) throws Exception {
        try (Child child = new Child(peer, folder); Node node = new Node(own, folder)) {
            int port = child.listen(0);
            List<Connection> connections = new ArrayList<>(List.of(node.connect(port)));
            int ownThreads = ChildMain.linkThreads().size();
            String peerThreads = child.ask("threads");
            while (connections.size() < 1000) {
                connections.add(node.domain.prepare(Node.loopback(port), node.spec(QueuePairType.RC), Node.OPTIONS));
                connections.getLast().start();
            }
            for (Connection connection : connections) {
                connection.establish();
            }

            int bytes = 512;
            for (int i = 0; i < connections.size(); i++) {
                RemoteMemory target = Node.memoryOf(connections.get(i), 1);
                long at = (long) i * bytes;
                node.allocated.segment().asSlice(at, bytes).fill((byte) (i | 1));
                connections.get(i).queuePair().postSend(new SendRequest().write(node.allocated, at, bytes, target, at));
                connections.get(i).queuePair()
                        .postSend(new SendRequest().read(node.registered, at, bytes, target, at).signaled());
            }

            assertThat(node.await(connections.size())).containsOnly(SUCCESS);
            assertThat(node.registered.segment().mismatch(node.allocated.segment())).isEqualTo(-1);
            assertThat(ChildMain.linkThreads()).hasSizeLessThanOrEqualTo(ownThreads);
            assertThat(child.ask("threads")).isEqualTo(peerThreads);
        }
    }
}
