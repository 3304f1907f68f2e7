package io.verbatim.cli.perf;

import io.verbatim.CompletionQueueSpec;
import io.verbatim.Device;
import io.verbatim.Limit;
import io.verbatim.Operation;
import io.verbatim.QueuePairSpec;
import io.verbatim.RemoteMemory;
import io.verbatim.SendRequest;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;

/** One side of the measured connection: what the loops work with. */
record Endpoint(Setup setup, Channel channel, Buffers buffers, RemoteMemory peer) {
    /** Throws with the flag to change if the device cannot run the test. */
    static QueuePairSpec dataSpec(Device device, Setup setup) {
        Operation operation = setup.workload().operation();
        if (!device.capabilities().supports(operation)) {
            throw new VerbsException(Reason.UNSUPPORTED,
                    device + " has no " + operation + ", which " + setup.workload() + " needs.");
        }
        // The extra slot is the fence's.
        int sends = setup.depth() + 1;
        requireWithin(device, Limit.MESSAGE_BYTES, setup.largestSize(), "--size");
        requireWithin(device, Limit.QUEUE_DEPTH, Math.max(sends, setup.receiveDepth()), "--depth");
        long inline = setup.workload().pushes() ? Math.min(setup.inlineBytes(), setup.largestSize()) : 0;
        CompletionQueueSpec completions = CompletionQueueSpec.ofCapacity(sends + setup.receiveDepth());
        QueuePairSpec spec = QueuePairSpec
                .reliable(device.createCompletionQueue(setup.locks() ? completions : completions.withoutLocks()))
                .withDepths(sends, setup.receiveDepth())
                .withOperations(operation, Operation.WRITE, Operation.READ)
                .withInline((int) Math.min(inline, device.capabilities().limit(Limit.INLINE_BYTES)));
        return setup.locks() ? spec : spec.withoutLocks();
    }

    static QueuePairSpec controlSpec(Device device) {
        return QueuePairSpec.reliable(device.createCompletionQueue(4)).withDepths(2, 2);
    }

    boolean isInline(int size) {
        return size <= channel.queuePair.spec().inlineBytes();
    }

    /** An unsignalled request for message {@code index} of the round. */
    SendRequest request(Round round, int index) {
        long outbox = Buffers.OUTBOX + round.offset(index);
        long inbox = buffers.inbox + round.offset(index);
        SendRequest request = switch (setup.workload().operation()) {
            case SEND -> new SendRequest().send(buffers.region, outbox, round.size());
            case WRITE -> new SendRequest().write(buffers.region, outbox, round.size(), peer, inbox);
            case READ -> new SendRequest().read(buffers.region, inbox, round.size(), peer, outbox);
            default -> new SendRequest().fetchAndAdd(1).remote(peer, inbox).result(buffers.region, inbox);
        };
        return isInline(round.size()) ? request.inline() : request;
    }

    /** A read, whose completion shows that all before it has arrived. On iWARP no other completion does. */
    SendRequest fence() {
        return new SendRequest().read(buffers.region, Buffers.FENCE_TARGET, Long.BYTES, peer, Buffers.FENCE_SOURCE)
                .signaled();
    }

    private static void requireWithin(Device device, Limit limit, long needed, String flag) {
        if (needed > device.capabilities().limit(limit)) {
            throw new VerbsException(Reason.INVALID_ARGUMENT, "The test needs " + needed + " of " + limit + ", but "
                    + device + " allows " + device.capabilities().limit(limit) + ". Lower " + flag + ".");
        }
    }
}
