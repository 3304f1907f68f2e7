package io.verbatim.hns;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbatim.Capabilities;
import io.verbatim.Demand;
import io.verbatim.Device;
import io.verbatim.Feature;
import io.verbatim.Limit;
import io.verbatim.Operation;
import io.verbatim.Plan;
import io.verbatim.ProtectionDomain;
import io.verbatim.QueuePair;
import io.verbatim.QueuePairSpec;
import io.verbatim.QueuePairState;
import io.verbatim.QueuePairType;
import io.verbatim.Rdma;
import io.verbatim.ResourcePool;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HnsProviderTest {
    @ParameterizedTest
    @CsvSource({"revision=hip08, false, 32", "revision=hip09, true, 1024", "extended-inline=false, true, 32"})
    void capabilitiesFollowTheChipAndItsKernel(String variant, boolean datagrams, long inlineBytes) {
        try (Device device = Emulated.open(variant)) {
            Capabilities capabilities = device.capabilities();

            assertThat(capabilities.supports(QueuePairType.UD)).isEqualTo(datagrams);
            assertThat(capabilities.limit(Limit.INLINE_BYTES)).isEqualTo(inlineBytes);
            assertThat(capabilities.supports(QueuePairType.UC)).isFalse();
            assertThat(capabilities.supports(Operation.LOCAL_INVALIDATE)).isFalse();
            assertThat(capabilities.supports(Feature.SEND_QUEUE_DRAIN)).isFalse();
        }
    }

    @ParameterizedTest
    @CsvSource({"hip08, 16, 256", "hip09, 12, 512"})
    void aPlanGivesTheRingsPagesAndTheContexts(String revision, long ringKibibytes, long contextBytes) {
        Plan plan = Rdma.plan(Emulated.configuration("revision=" + revision),
                Demand.ofQueuePairs(1024).withDepths(100, 200));

        assertThat(plan.memory()).extracting(Plan.Memory::bytes).containsExactly(1024 * ringKibibytes * 1024,
                1024 * 2 * 64L, 1024 * contextBytes);
        assertThatThrownBy(() -> Rdma.plan(Emulated.configuration(""), Demand.ofQueuePairs(1).withDepths(32_769, 1)))
                .hasMessageContaining("at most 32768");
    }

    @Test
    void theDeviceTakesAsManyQueuePairsAsPlannedAndNamesThePoolAfterThat() {
        Plan plan = Rdma.plan(Emulated.configuration("queue-pairs=5"), Demand.ofQueuePairs(9));
        try (Device device = Emulated.open("queue-pairs=5")) {
            ProtectionDomain domain = device.allocateDomain();
            QueuePairSpec spec = QueuePairSpec.reliable(device.createCompletionQueue(1024));
            List<QueuePair> made = Stream.generate(() -> domain.createQueuePair(spec)).limit(plan.maxQueuePairs())
                    .toList();

            assertThat(device.pools()).extracting(ResourcePool::toString).contains("UARs: 1 of 256",
                    plan.pools().getFirst().toString());
            assertThatThrownBy(() -> domain.createQueuePair(spec)).hasMessageContaining("\"queue pairs\"");
            made.getFirst().close();
            assertThat(domain.createQueuePair(spec).state()).isEqualTo(QueuePairState.RESET);
        }
    }
}
