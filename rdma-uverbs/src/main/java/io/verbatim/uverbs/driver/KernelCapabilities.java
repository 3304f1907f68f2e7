package io.verbatim.uverbs.driver;

import io.verbatim.Capabilities;
import io.verbatim.Feature;
import io.verbatim.Limit;
import io.verbatim.Operation;
import io.verbatim.QueuePairType;
import io.verbatim.Transport;
import io.verbatim.uverbs.DeviceAttributes;
import io.verbatim.uverbs.DeviceAttributes.Atomics;

/** Works out what a device can do from what its kernel reports. */
final class KernelCapabilities {
    private KernelCapabilities() {
    }

    static Capabilities.Builder of(Transport transport, DeviceAttributes kernel) {
        boolean infiniBandTransport = transport != Transport.IWARP;
        boolean atomics = kernel.atomics() != Atomics.NONE;
        boolean windows = kernel.hasAny(DeviceAttributes.WINDOW_TYPE_2A | DeviceAttributes.WINDOW_TYPE_2B)
                && kernel.limit(Limit.WINDOWS) > 0;
        boolean invalidation = windows || kernel.hasAny(DeviceAttributes.MEMORY_MANAGEMENT_EXTENSIONS);
        boolean sharedReceives = kernel.limit(Limit.SHARED_RECEIVE_QUEUES) > 0;
        Capabilities.Builder capabilities = Capabilities.builder(transport)
                .type(QueuePairType.RC, true)
                .type(QueuePairType.UC, infiniBandTransport)
                .type(QueuePairType.UD, infiniBandTransport)
                .operations(Operation.SEND, Operation.WRITE, Operation.READ)
                .operation(Operation.SEND_WITH_IMMEDIATE, infiniBandTransport)
                .operation(Operation.WRITE_WITH_IMMEDIATE, infiniBandTransport)
                .operation(Operation.COMPARE_AND_SWAP, atomics)
                .operation(Operation.FETCH_AND_ADD, atomics)
                .operation(Operation.SEND_WITH_INVALIDATE, invalidation)
                .operation(Operation.LOCAL_INVALIDATE, invalidation)
                .operation(Operation.BIND_WINDOW, windows)
                // InfiniBand's transport has no UC opcode for it.
                .withhold(QueuePairType.UC, Operation.SEND_WITH_INVALIDATE)
                .feature(Feature.GLOBAL_ATOMICS, kernel.atomics() == Atomics.GLOBAL)
                .feature(Feature.SHARED_RECEIVE_QUEUES, sharedReceives)
                .feature(Feature.SHARED_RECEIVE_LIMIT, sharedReceives)
                .feature(Feature.CONNECTION_MANAGEMENT, kernel.limit(Limit.CONNECT_DATA_BYTES) > 0)
                .feature(Feature.MANUAL_CONNECTION, infiniBandTransport)
                .feature(Feature.SEND_QUEUE_DRAIN, infiniBandTransport);
        kernel.limits().forEach(capabilities::limit);
        return capabilities;
    }

    /** A limit is 0 for what the device lacks, also where the kernel has it and only the driver does not. */
    static Capabilities withoutUnusedLimits(Capabilities described) {
        Capabilities.Builder capabilities = described.toBuilder();
        if (!described.supports(Operation.BIND_WINDOW)) {
            capabilities.limit(Limit.WINDOWS, 0);
        }
        if (!described.supports(QueuePairType.UD)) {
            capabilities.limit(Limit.ADDRESS_HANDLES, 0);
        }
        if (!described.supports(Feature.SHARED_RECEIVE_QUEUES)) {
            capabilities.feature(Feature.SHARED_RECEIVE_LIMIT, false).limit(Limit.SHARED_RECEIVE_QUEUES, 0)
                    .limit(Limit.SHARED_RECEIVE_DEPTH, 0).limit(Limit.SHARED_RECEIVE_BUFFERS, 0);
        }
        return capabilities.build();
    }
}
