package io.verbatim.oracle.scenario;

import io.verbatim.AddressVector;
import io.verbatim.Gid;
import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairState;
import io.verbatim.QueuePairType;
import io.verbatim.VerbsException;
import io.verbatim.oracle.text.ScenarioException;
import io.verbatim.oracle.text.Words;
import io.verbatim.spi.linux.VerbsCodes;
import java.net.InetAddress;
import java.util.List;
import java.util.Set;

/** The paths and state changes of the oracle's {@code setup.c}. */
public final class Moves {
    public static final int QUEUE_KEY = 0x11111111;

    private static final List<String> STATES = List.of("reset", "init", "rtr", "rts", "sqd", "sqe", "err");

    private Moves() {
    }

    static QueuePairState state(String word) {
        if (!STATES.contains(word)) {
            throw new ScenarioException("unknown state '" + word + "'; try one of " + STATES);
        }
        return VerbsCodes.stateOf(STATES.indexOf(word));
    }

    /** Takes the words of a path. */
    public static AddressVector path(Words words, boolean ethernet) {
        boolean global = ethernet || words.has("dgid");
        String destination = words.value("dgid", "2001:db8::2");
        try {
            AddressVector path = AddressVector.fromPort(1).withLid(words.integer("dlid", 0x0203))
                    .withServiceLevel(words.integer("sl", 0)).withSourcePathBits(words.integer("path_bits", 0))
                    .withStaticRate(words.integer("rate", 0)).withTrafficClass(words.integer("tclass", 0))
                    .withFlowLabel(words.integer("flow", 0x12345)).withHopLimit(words.integer("hops", 64));
            return global ? path.withGid(Gid.of(InetAddress.ofLiteral(destination)), 0) : path;
        } catch (VerbsException | IllegalArgumentException e) {
            throw new ScenarioException("bad path: " + e.getMessage());
        }
    }

    /** The move to a state, with the attributes that verbs asks for. */
    public static QueuePairChange to(QueuePairState state, QueuePairType type, AddressVector path) {
        QueuePairChange change = QueuePairChange.to(state);
        boolean reliable = type == QueuePairType.RC;
        if (state == QueuePairState.INIT) {
            change = change.withPartitionIndex(0).withPort(1);
            return type == QueuePairType.UD ? change.withQueueKey(QUEUE_KEY) : change.withRemoteAccess(Set.of());
        }
        if (state == QueuePairState.RTR && type != QueuePairType.UD) {
            change = change.withPath(path).withMtu(4096).withRemoteQueuePair(0x77).withReceiveSequence(0);
            return reliable ? change.withResponderDepth(1).withRnrTimerCode(12) : change;
        }
        if (state == QueuePairState.RTS) {
            change = change.withSendSequence(0);
            return reliable
                    ? change.withAckTimeoutCode(14).withRetryCount(7).withRnrRetryCount(7).withInitiatorDepth(1)
                    : change;
        }
        return change;
    }
}
