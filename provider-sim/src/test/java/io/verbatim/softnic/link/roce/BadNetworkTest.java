package io.verbatim.softnic.link.roce;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbatim.softnic.FaultInjector;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

/** The system property {@code roce.operations} sets how many operations the two ends make together. */
class BadNetworkTest {
    private static final int OPERATIONS = Integer.getInteger("roce.operations", 4000);

    @Test
    void mixedOperationsCompleteOnceEachInOrderDespiteLossDuplicationAndReordering() throws Exception {
        try (Loopback loopback = new Loopback();
                ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                Socket calling = new Socket(server.getInetAddress(), server.getLocalPort());
                Socket called = server.accept();
                Party first = new Party(Loopback.sim(loopback.at(2)), 0, calling);
                Party second = new Party(Loopback.sim(loopback.at(3)), 1, called)) {
            // One end's loss strikes both directions.
            FaultInjector.of(first.device).seed(1).duplication(0.05).reordering(0.05).loss(0.05);
            FaultInjector.of(second.device).seed(2).duplication(0.05).reordering(0.05);
            FutureTask<Party> other = new FutureTask<>(() -> exchange(second));
            Thread.ofPlatform().daemon().start(other);

            for (Party party : List.of(exchange(first), other.get())) {
                Map<String, Long> counters = party.device.counters();
                System.out.println(counters);
                assertThat(counters.get("requests_completed")).isGreaterThanOrEqualTo(OPERATIONS / 2);
                assertThat(List.of("retries", "packets_resent", "duplicate_requests", "packets_out_of_sequence",
                        "sequence_naks_sent", "sequence_naks_received", "injected_duplicates", "injected_reorderings"))
                        .allSatisfy(name -> assertThat(counters.get(name)).as(name).isPositive());
                assertThat(counters).containsEntry("packets_corrupt", 0L).containsEntry("packets_malformed", 0L);
            }
            assertThat(first.device.counters().get("injected_losses")).isGreaterThan(OPERATIONS / 20);
        }
    }

    private static Party exchange(Party party) throws IOException, InterruptedException {
        MixedTraffic.run(party, OPERATIONS / 2, 0, Duration.ofSeconds(8), MixedTraffic.Pause.NEVER);
        return party;
    }
}
