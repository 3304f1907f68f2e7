package io.verbatim.conformance;

import io.verbatim.Capabilities;
import io.verbatim.Feature;
import io.verbatim.Limit;
import io.verbatim.Operation;
import io.verbatim.QueuePairType;
import io.verbatim.Transport;
import java.util.function.Predicate;

/** Something that a device may lack. Only its capabilities decide, so what it advertises is always tried. */
public enum Need {
    UC("UC queue pairs", device -> device.supports(QueuePairType.UC)),
    UD("UD queue pairs", device -> device.supports(QueuePairType.UD)),
    IMMEDIATES("immediate data",
            device -> device.supports(Operation.SEND_WITH_IMMEDIATE)
                    && device.supports(Operation.WRITE_WITH_IMMEDIATE)),
    ATOMICS("atomics",
            device -> device.supports(Operation.COMPARE_AND_SWAP) && device.supports(Operation.FETCH_AND_ADD)),
    MASKED_ATOMICS("masked atomics", device -> device.supports(Operation.MASKED_COMPARE_AND_SWAP)
            && device.supports(Operation.MASKED_FETCH_AND_ADD)),
    MASKED_ATOMICS_32("masked atomics of 4 bytes", device -> device.supports(Feature.MASKED_ATOMICS_32)),
    WINDOWS("memory windows", device -> device.supports(Operation.BIND_WINDOW)),
    INLINE("inline data", device -> device.limit(Limit.INLINE_BYTES) > 0),
    SCATTERED_READS("reads into several buffers", device -> device.limit(Limit.READ_BUFFERS) > 1),
    SHARED_RECEIVE_QUEUES("shared receive queues", device -> device.supports(Feature.SHARED_RECEIVE_QUEUES)),
    SHARED_RECEIVE_LIMIT("the limit event", device -> device.supports(Feature.SHARED_RECEIVE_LIMIT)),
    SEND_QUEUE_DRAIN("the SQD state", device -> device.supports(Feature.SEND_QUEUE_DRAIN)),
    MANUAL_CONNECTION("connection by state changes", device -> device.supports(Feature.MANUAL_CONNECTION)),
    CONNECTION_MANAGEMENT("connection management", device -> device.supports(Feature.CONNECTION_MANAGEMENT)),
    /** InfiniBand's transport, as RoCE has it too: acknowledgements, RNR and exact error statuses. iWARP has none. */
    ACKNOWLEDGEMENTS("InfiniBand's acknowledgements", device -> device.transport() != Transport.IWARP);

    private final String description;
    @SuppressWarnings("ImmutableEnumChecker") // The predicates capture nothing.
    private final Predicate<Capabilities> met;

    Need(String description, Predicate<Capabilities> met) {
        this.description = description;
        this.met = met;
    }

    public boolean isMetBy(Capabilities device) {
        return met.test(device);
    }

    String description() {
        return description;
    }
}
