package io.verbatim;

import io.verbatim.spi.CompletionQueueDriver;
import io.verbatim.spi.QueuePairOwner;
import io.verbatim.spi.QueuePairSetup;
import io.verbatim.spi.QueueSizes;
import io.verbatim.spi.SharedReceiveQueueDriver;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A {@link QueuePairSpec} that has been checked against a device. */
record QueuePairLayout(QueuePairSpec spec, QueueSizes sizes, Set<Operation> operations) {

    /** @param keepAlive whether the core needs a slot, and the write operation, for its probes */
    static QueuePairLayout of(ProtectionDomain domain, QueuePairSpec spec, boolean keepAlive) {
        Device device = domain.device();
        if (!device.capabilities().supports(spec.type())) {
            throw Failures.unsupported(device, spec.type() + " queue pairs");
        }
        for (CompletionQueue completions : List.of(spec.sendCompletions(), spec.receiveCompletions())) {
            device.requireOwn(completions, completions.device());
            completions.lifetime.requireOpen();
        }
        spec.sharedReceives().ifPresent(shared -> {
            domain.requireOwn(shared, shared.domain);
            shared.lifetime.requireOpen();
            if (spec.type() == QueuePairType.UC) {
                throw Require.invalid("A UC queue pair cannot use a shared receive queue.");
            }
        });
        QueueSizes sizes = QueueSizes.ofDepths(spec.sendDepth() + (keepAlive ? 1 : 0), spec.receiveDepth())
                .withBuffers(spec.sendBuffers(), spec.receiveBuffers())
                .withInline(spec.inlineBytes());
        device.requireWithin(Limit.QUEUE_DEPTH, "The send depth", sizes.sendDepth());
        device.requireWithin(Limit.QUEUE_DEPTH, "The receive depth", sizes.receiveDepth());
        device.requireWithin(Limit.SEND_BUFFERS, "The number of send buffers", sizes.sendBuffers());
        device.requireWithin(Limit.RECEIVE_BUFFERS, "The number of receive buffers", sizes.receiveBuffers());
        device.requireWithin(Limit.INLINE_BYTES, "The inline size", sizes.inlineBytes());
        return new QueuePairLayout(spec, sizes,
                operationsOf(device, keepAlive ? spec.withExtraOperations(Operation.WRITE) : spec));
    }

    private static Set<Operation> operationsOf(Device device, QueuePairSpec spec) {
        Set<Operation> offered = device.capabilities().operations(spec.type());
        Set<Operation> operations = spec.operationsGiven(offered);
        for (Operation operation : operations) {
            if (!offered.contains(operation)) {
                throw Failures.unsupported(device, operation + " on " + spec.type() + " queue pairs");
            }
        }
        return operations;
    }

    /** Reserves the completion entries that the queue pair could fill, or none. */
    void reserveCompletions() {
        spec.sendCompletions().budget.reserve(sendSideEntries(), sharesOneQueue() ? shared() : null);
        if (!sharesOneQueue()) {
            try {
                spec.receiveCompletions().budget.reserve(sizes.receiveDepth(), shared());
            } catch (VerbsException refusal) {
                spec.sendCompletions().budget.release(sendSideEntries(), null);
                throw refusal;
            }
        }
    }

    void releaseCompletions() {
        spec.sendCompletions().budget.release(sizes.sendDepth(), null);
        spec.receiveCompletions().budget.release(sizes.receiveDepth(), shared());
    }

    /** One queue, or two. */
    List<CompletionQueue> completionQueues() {
        return sharesOneQueue()
                ? List.of(spec.sendCompletions())
                : List.of(spec.sendCompletions(), spec.receiveCompletions());
    }

    QueuePairType type() {
        return spec.type();
    }

    boolean signalAll() {
        return spec.signalAll();
    }

    boolean singleThreaded() {
        return spec.singleThreaded();
    }

    QueuePairSetup setupFor(QueuePairOwner owner) {
        return new Setup(type(), sizes, operations, signalAll(), singleThreaded(), spec.sendCompletions().driver,
                spec.receiveCompletions().driver, spec.sharedReceives().map(queue -> queue.driver).orElse(null), owner);
    }

    private record Setup(QueuePairType type, QueueSizes sizes, Set<Operation> operations, boolean signalAll,
            boolean singleThreaded, CompletionQueueDriver sendCompletions, CompletionQueueDriver receiveCompletions,
            @Nullable SharedReceiveQueueDriver sharedReceives, QueuePairOwner owner) implements QueuePairSetup {
    }

    private @Nullable SharedReceiveQueue shared() {
        return spec.sharedReceives().orElse(null);
    }

    private boolean sharesOneQueue() {
        return spec.sendCompletions().equals(spec.receiveCompletions());
    }

    private long sendSideEntries() {
        return (long) sizes.sendDepth() + (sharesOneQueue() ? sizes.receiveDepth() : 0);
    }
}
