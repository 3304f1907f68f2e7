package io.verbatim.qed.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairState;
import io.verbatim.QueuePairType;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.qed.abi.SharedReceiveQueueAbi;
import io.verbatim.qed.layout.Chain;
import io.verbatim.spi.QueueSizes;
import io.verbatim.uverbs.VendorData;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Commands that Linux's qedr refuses, or that it accepts and the firmware could not serve. */
class KernelRefusalTest {
    private final RawContext roce = new RawContext();
    private final RawContext iwarp = new RawContext("qed.personality=iwarp");

    @AfterEach
    void close() {
        roce.close();
        iwarp.close();
    }

    @Test
    void onlyReliableQueuePairsOfItsSizes() {
        assertRefused(() -> roce.create(QueuePairType.UD, RawContext.SIZES, 1), Reason.UNSUPPORTED);
        assertRefused(() -> roce.create(QueuePairType.UC, RawContext.SIZES, 1), Reason.UNSUPPORTED);
        for (QueueSizes sizes : List.of(QueueSizes.ofDepths(32_768, 1), QueueSizes.ofDepths(1, 1).withBuffers(5, 1),
                QueueSizes.ofDepths(1, 1).withBuffers(1, 5), QueueSizes.ofDepths(1, 1).withInline(257))) {
            assertRefused(() -> roce.create(QueuePairType.RC, sizes, 1), Reason.INVALID_ARGUMENT);
        }
        assertRefused(() -> iwarp.create(QueuePairType.RC, QueueSizes.ofDepths(1, 1).withInline(129), 1),
                Reason.INVALID_ARGUMENT);
        assertRefused(() -> iwarp.create(QueuePairType.RC, RawContext.SIZES, 1537), Reason.EXHAUSTED);
        assertThat(roce.uverbs.pools().getFirst().inUse()).isZero();
    }

    @Test
    void onlyRingsOfWholePagesThatHoldTheirEntries() {
        long ring = roce.completionRing.address();
        for (long[] range : new long[][]{{ring, 0}, {ring, 2048}, {ring + 32, 4096}}) {
            assertThatThrownBy(() -> roce.uverbs.createCompletionQueue(1, roce,
                    RawContext.completionRequest(range[0], range[1]))).hasMessageContaining("not whole pages");
        }
        assertThatThrownBy(() -> roce.uverbs.createCompletionQueue(128, roce, RawContext.completionRequest(ring, 4096)))
                .hasMessageContaining("and a spare one");
    }

    @Test
    void onlyMappingsThatWereOffered() {
        assertRefused(() -> roce.uverbs.mapRegisters(0, 8192), Reason.INVALID_ARGUMENT);
        assertRefused(() -> roce.uverbs.mapRegisters(4096, 4096), Reason.INVALID_ARGUMENT);
        // This context asked for no recovery records.
        assertRefused(() -> roce.uverbs.mapMemory(4096, 4096), Reason.INVALID_ARGUMENT);
    }

    @Test
    void noSecondPartitionAndOnIwarpNoPath() {
        int first = roce.create(QueuePairType.RC, RawContext.SIZES, 1).handle();
        int second = iwarp.create(QueuePairType.RC, RawContext.SIZES, 1).handle();
        QueuePairChange init = QueuePairChange.to(QueuePairState.INIT).withPort(1).withRemoteAccess(Set.of());

        assertThatThrownBy(() -> roce.uverbs.modifyQueuePair(first, init.withPartitionIndex(1), VendorData.NONE))
                .hasMessageContaining("only partition 0");
        assertThatThrownBy(() -> iwarp.uverbs.modifyQueuePair(second, init.withMtu(1024), VendorData.NONE))
                .hasMessageContaining("the connection manager sets the path");
    }

    @Test
    void aSharedQueuesLimitLiesBelowItsDepth() {
        VendorData data = VendorData.of(SharedReceiveQueueAbi.REQUEST_SIZE, SharedReceiveQueueAbi.REPLY_SIZE);
        SharedReceiveQueueAbi.PRODUCERS.set(data.request(), roce.uverbs.allocateDma(Long.BYTES).address());
        SharedReceiveQueueAbi.RING.set(data.request(), roce.uverbs.allocateDma(Chain.PAGE).address());
        SharedReceiveQueueAbi.RING_BYTES.set(data.request(), Chain.PAGE);
        int queue = roce.uverbs.createSharedReceiveQueue(roce.domain, 8, 1, roce, data).handle();

        roce.uverbs.armSharedReceiveQueue(queue, 7, VendorData.NONE);
        assertRefused(() -> roce.uverbs.armSharedReceiveQueue(queue, 8, VendorData.NONE), Reason.INVALID_ARGUMENT);
    }

    private static void assertRefused(Runnable command, Reason reason) {
        assertThatThrownBy(command::run).isInstanceOfSatisfying(VerbsException.class,
                refusal -> assertThat(refusal.reason()).as(refusal.getMessage()).isEqualTo(reason));
    }
}
