package io.verbatim.hns;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbatim.Access;
import io.verbatim.AddressVector;
import io.verbatim.CompletionQueue;
import io.verbatim.CompletionStatus;
import io.verbatim.Configuration;
import io.verbatim.Device;
import io.verbatim.QueuePair;
import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairState;
import io.verbatim.Rdma;
import io.verbatim.SendRequest;
import io.verbatim.softnic.EmulatedDevice;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Opens the emulated adapter in one of its variants, and takes the steps that many tests share. */
final class Emulated {
    static final Duration PATIENCE = Duration.ofSeconds(60);

    private Emulated() {
    }

    /** The options are {@code name=value}, with spaces between. */
    static Configuration configuration(String options) {
        Configuration configuration = Configuration.empty().with("provider", "hns").with("backend", "emulated");
        for (String option : options.split(" ", -1)) {
            if (!option.isEmpty()) {
                String[] parts = option.split("=", 2);
                configuration = configuration.with(parts[0], parts[1]);
            }
        }
        return configuration;
    }

    static Device open(String options) {
        return Rdma.open(configuration(options));
    }

    static List<String> faults(Device device) {
        return device.extension(EmulatedDevice.class).orElseThrow().faults();
    }

    /** Posts a request with a completion, and waits for it. */
    static CompletionStatus run(QueuePair queuePair, SendRequest request) throws InterruptedException {
        queuePair.postSend(request.signaled());
        return await(queuePair.spec().sendCompletions());
    }

    static CompletionStatus await(CompletionQueue completions) throws InterruptedException {
        List<CompletionStatus> statuses = new ArrayList<>();
        assertThat(completions.await(completion -> statuses.add(completion.status()), 1, PATIENCE)).isOne();
        return statuses.getFirst();
    }

    /** Connects a queue pair in RESET to itself. */
    static void loopBack(QueuePair queuePair, int mtu, int responderDepth, Access... served) {
        AddressVector path = queuePair.domain().device().pathTo(queuePair.address());
        queuePair.modify(QueuePairChange.to(QueuePairState.INIT).withPort(1).withPartitionIndex(0)
                .withRemoteAccess(Set.of(served)));
        queuePair.modify(QueuePairChange.to(QueuePairState.RTR).withPath(path).withMtu(mtu)
                .withRemoteQueuePair(queuePair.number()).withReceiveSequence(0).withResponderDepth(responderDepth)
                .withRnrTimerCode(1));
        queuePair.modify(
                QueuePairChange.to(QueuePairState.RTS).withSendSequence(0).withAckTimeoutCode(0).withRetryCount(7)
                        .withRnrRetryCount(0).withInitiatorDepth(1));
    }
}
