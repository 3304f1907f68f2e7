package io.verbatim.hns;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import io.verbatim.Capabilities;
import io.verbatim.ConnectedPair;
import io.verbatim.Demand;
import io.verbatim.Device;
import io.verbatim.Feature;
import io.verbatim.Limit;
import io.verbatim.MemoryRegion;
import io.verbatim.Operation;
import io.verbatim.Plan;
import io.verbatim.ProtectionDomain;
import io.verbatim.QueuePair;
import io.verbatim.QueuePairSpec;
import io.verbatim.QueuePairState;
import io.verbatim.QueuePairType;
import io.verbatim.Rdma;
import io.verbatim.ReceiveRequest;
import io.verbatim.ResourcePool;
import io.verbatim.SendRequest;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.slf4j.LoggerFactory;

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

    @Test
    void theTraceShowsEachWqeDoorbellAndCqeAndAFenceIsTheStrongOrderBit() throws InterruptedException {
        assertThat(traceOf("trace=true")).containsSubsequence("receive WQE 0: data=[address=0x", "length=64",
                "receive record doorbell: producerIndex=1", "send WQE 0: owner=1 READ signaled remote=0x",
                "extended0:data=[", "send doorbell: directWqe producerIndex=1", "CQE 0: send READ",
                "record doorbell: consumerIndex=1",
                "send WQE 1: owner=1 SEND_WITH_IMMEDIATE signaled strongOrder immediate=0x1020304 inline=3:0a0b0c",
                "CQE 0: receive SEND_WITH_IMMEDIATE", "bytes=3 immediate=0x1020304 inlineInCqe",
                "arm doorbell: consumerIndex=2 sequence=1 solicitedOnly=true");
        assertThat(traceOf("")).isEmpty();
    }

    private static String traceOf(String option) throws InterruptedException {
        Logger logger = (Logger) LoggerFactory.getLogger("io.verbatim.trace");
        ListAppender<ILoggingEvent> lines = new ListAppender<>();
        lines.start();
        logger.addAppender(lines);
        logger.setAdditive(false);
        logger.setLevel(Level.INFO);
        try (Device device = Emulated.open(option)) {
            ConnectedPair pair = ConnectedPair.open(device, spec -> spec.withInline(16).withBuffers(3, 1));
            MemoryRegion near = pair.client().memory();
            MemoryRegion far = pair.server().memory();
            pair.server().queuePair().postReceive(new ReceiveRequest().receive(far, 64, 64));
            Emulated.run(pair.client().queuePair(),
                    new SendRequest().read(near, 0, 8, far.remote(), 0).buffer(near, 8, 8).buffer(near, 16, 8));
            Emulated.run(pair.client().queuePair(), new SendRequest().send()
                    .inlineData(MemorySegment.ofArray(new byte[]{10, 11, 12}), 0, 3).immediate(0x01020304).fenced());
            Emulated.await(pair.server().completions());
            pair.client().completions().armSolicited();
        } finally {
            logger.detachAppender(lines);
        }
        return lines.list.stream().map(ILoggingEvent::getFormattedMessage).collect(Collectors.joining("\n"));
    }
}
