package io.verbatim.softnic.kernel;

import io.verbatim.Limit;
import io.verbatim.softnic.adapter.Adapter;
import io.verbatim.softnic.adapter.SoftCompletionQueue;
import io.verbatim.softnic.adapter.SoftDomain;
import io.verbatim.softnic.adapter.SoftQueuePair;
import io.verbatim.softnic.adapter.SoftSharedQueue;
import io.verbatim.softnic.kernel.HandleTable.Slot;
import io.verbatim.softnic.model.AdapterCompletionQueue;
import io.verbatim.softnic.model.ContextModel;
import io.verbatim.softnic.model.IdPool;
import io.verbatim.spi.CompletionQueueOwner;
import io.verbatim.spi.QueueOwner;
import io.verbatim.spi.linux.Errno;
import io.verbatim.uverbs.VendorData;
import io.verbatim.uverbs.kernel.Uverbs.CreatedCompletionQueue;
import io.verbatim.uverbs.kernel.Uverbs.CreatedQueuePair;
import io.verbatim.uverbs.kernel.Uverbs.CreatedSharedReceiveQueue;
import io.verbatim.uverbs.kernel.Uverbs.QueuePairRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.IntFunction;

/** One context's commands on completion queues, queue pairs and shared receive queues. The device's monitor guards it. */
final class QueueCommands {
    final HandleTable<SoftCompletionQueue> completionQueues;
    final HandleTable<SoftSharedQueue> sharedQueues;
    final HandleTable<SoftQueuePair> queuePairs;
    OptionalInt nextQueuePairNumber = OptionalInt.empty();
    private final KernelDevice device;
    private final Adapter adapter;

    private record CompletionQueueView(int number, SoftCompletionQueue queue) implements AdapterCompletionQueue {
        @Override
        public long written() {
            return queue.written();
        }

        @Override
        public void arm(boolean solicitedOnly, int consumerIndex, int indexBits) {
            queue.arm(solicitedOnly, consumerIndex, indexBits);
        }
    }

    QueueCommands(KernelDevice device) {
        this.device = device;
        adapter = device.adapter;
        completionQueues = new HandleTable<>(device, "completion queue");
        sharedQueues = new HandleTable<>(device, "shared receive queue");
        queuePairs = new HandleTable<>(device, "queue pair");
    }

    CreatedCompletionQueue createCompletionQueue(ContextModel model, int entries, CompletionQueueOwner owner,
            VendorData data) {
        adapter.requireWithin(Limit.COMPLETIONS, entries);
        return withId(device.completionQueueNumbers, id -> {
            SoftCompletionQueue queue = adapter.createCompletionQueue(owner,
                    made -> model.createCompletionQueue(new CompletionQueueView(id, made), entries, data));
            int handle = completionQueues.add(queue, () -> {
                queue.close();
                device.completionQueueNumbers.release(id);
            }, List.of());
            return new CreatedCompletionQueue(handle, queue.model().entries());
        });
    }

    CreatedSharedReceiveQueue createSharedQueue(ContextModel model, Slot<SoftDomain> domain, int depth, int buffers,
            QueueOwner owner, VendorData data) {
        adapter.requireWithin(Limit.SHARED_RECEIVE_DEPTH, depth);
        adapter.requireWithin(Limit.SHARED_RECEIVE_BUFFERS, Math.max(0, buffers - model.sharedReceivePadding()));
        return withId(device.sharedQueueNumbers, id -> {
            SoftSharedQueue queue = domain.object.createSharedQueue(owner,
                    () -> model.createSharedReceiveQueue(() -> id, depth, buffers, data));
            int handle = sharedQueues.add(queue, () -> {
                queue.close();
                device.sharedQueueNumbers.release(id);
            }, List.of(domain));
            return new CreatedSharedReceiveQueue(handle, queue.model().depth(), queue.model().buffers());
        });
    }

    /** The sizes are left to the model: each kernel driver bounds them in its own units. */
    CreatedQueuePair createQueuePair(ContextModel model, Slot<SoftDomain> domain, QueuePairRequest request,
            QueueOwner owner, VendorData data) {
        if (!adapter.capabilities().supports(request.type())) {
            throw device.refusal(Errno.EOPNOTSUPP, "create a queue pair", "the device has no " + request.type());
        }
        Slot<SoftCompletionQueue> sends = completionQueues.slot(request.sendCompletions());
        Slot<SoftCompletionQueue> receives = completionQueues.slot(request.receiveCompletions());
        List<Slot<?>> used = new ArrayList<>(List.of(domain, sends, receives));
        SoftSharedQueue shared = null;
        if (request.sharedReceives().isPresent()) {
            Slot<SoftSharedQueue> slot = sharedQueues.slot(request.sharedReceives().getAsInt());
            used.add(slot);
            shared = slot.object;
        }
        OptionalInt number = nextQueuePairNumber;
        nextQueuePairNumber = OptionalInt.empty();
        SoftQueuePair queuePair = new KernelQueuePair(adapter, request, sends.object, receives.object, shared,
                () -> number.orElseGet(adapter::freeQueuePairNumber))
                .create(domain.object, owner, view -> model.createQueuePair(view, data));
        return new CreatedQueuePair(queuePairs.add(queuePair, queuePair::close, used), queuePair.number(),
                queuePair.model().granted());
    }

    void armSharedQueue(int handle, int limit) {
        SoftSharedQueue queue = sharedQueues.get(handle);
        if (limit < 0 || limit > queue.model().depth()) {
            throw device.refusal(Errno.EINVAL, "arm a shared receive queue",
                    "the limit " + limit + " is outside its depth of " + queue.model().depth());
        }
        queue.armLimit(limit);
    }

    void destroyAll() {
        queuePairs.destroyAll();
        sharedQueues.destroyAll();
        completionQueues.destroyAll();
    }

    /** Takes a number for an object, and gives it back if the object is refused. */
    static <T> T withId(IdPool numbers, IntFunction<T> maker) {
        int id = numbers.take();
        try {
            return maker.apply(id);
        } catch (RuntimeException refused) {
            numbers.release(id);
            throw refused;
        }
    }
}
