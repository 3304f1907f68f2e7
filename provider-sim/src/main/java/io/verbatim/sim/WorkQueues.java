package io.verbatim.sim;

import io.verbatim.Access;
import io.verbatim.Operation;
import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairState;
import io.verbatim.QueuePairType;
import io.verbatim.softnic.adapter.PlainReceives;
import io.verbatim.softnic.adapter.SendEntry;
import io.verbatim.softnic.adapter.SoftAddressHandle;
import io.verbatim.softnic.model.QueuePairModel;
import io.verbatim.softnic.model.ReceiveDescriptor;
import io.verbatim.softnic.model.SendDescriptor;
import io.verbatim.spi.QueuePairSetup;
import io.verbatim.spi.QueueSizes;
import io.verbatim.spi.SendWork;
import io.verbatim.spi.WindowBinding;
import io.verbatim.uverbs.VendorData;
import java.util.List;

/** A queue pair's model. It has no send ring: the adapter fetches each request from the batch that is being posted. */
final class WorkQueues implements QueuePairModel, PlainReceives {
    private static final List<Access> WINDOW_RIGHTS = List.of(Access.REMOTE_READ, Access.REMOTE_WRITE,
            Access.REMOTE_ATOMIC);

    final ReceiveRing receives;
    final boolean signalAll;
    /** The ring that messages take receives from: its own, or a shared one. */
    private final ReceiveRing served;
    private final CompletionRing receiveEntries;
    private final QueueSizes sizes;
    /** The queue pair's numbers in its two completion queues. */
    private final int sender;
    private final int receiver;
    private final SimCompletionQueue sendCompletions;
    private final SimCompletionQueue receiveCompletions;
    private final boolean datagrams;
    private SendWork[] batch = {};
    private int batchSize;
    private int fetched;
    private int firstTicket;

    WorkQueues(QueuePairSetup setup) {
        sizes = setup.sizes();
        sendCompletions = (SimCompletionQueue) setup.sendCompletions();
        receiveCompletions = (SimCompletionQueue) setup.receiveCompletions();
        signalAll = setup.signalAll();
        datagrams = setup.type() == QueuePairType.UD;
        receives = new ReceiveRing(sizes.receiveDepth(), sizes.receiveBuffers());
        served = setup.sharedReceives() instanceof SimSharedQueue shared ? shared.ring() : receives;
        receiveEntries = receiveCompletions.ring;
        sender = sendCompletions.join(setup.owner());
        receiver = receiveCompletions.join(setup.owner());
    }

    /** The doorbell that follows, on the same thread, fetches all but the first {@code done}. */
    @SuppressWarnings("ReferenceEquality") // Storing the same reference again would cost a GC barrier.
    void offer(SendWork[] requests, int done, int count, int firstTicket) {
        if (batch != requests) {
            batch = requests;
        }
        batchSize = count;
        fetched = done;
        this.firstTicket = firstTicket;
    }

    @Override
    public boolean fetchSend(SendDescriptor send) {
        if (fetched == batchSize) {
            return false;
        }
        send.tag(firstTicket + (long) fetched);
        SendWork work = batch[fetched++];
        Operation operation = work.operation();
        send.operation(operation);
        send.flags(signalAll || work.signaled(), work.solicited(), work.fenced());
        if (operation == Operation.BIND_WINDOW) {
            describeBind(work.binding(), send);
            return true;
        }
        send.remote(work.remoteAddress(), work.remoteKey());
        send.immediate(work.immediate());
        send.keyToInvalidate(work.keyToInvalidate());
        if (operation.isAtomic()) {
            send.atomic(work.compare(), work.operand());
            send.masks(work.compareMask(), work.operandMask());
        }
        if (datagrams) {
            ((SoftAddressHandle) work.destination()).address(send, work.destinationQueuePair(),
                    work.destinationQueueKey());
        }
        if (work.inline()) {
            ((SendEntry) send).addInline(work);
        } else {
            for (int i = 0; i < work.bufferCount(); i++) {
                send.addBuffer(work.address(i), work.length(i), work.key(i));
            }
        }
        return true;
    }

    private static void describeBind(WindowBinding binding, SendDescriptor send) {
        send.bind(binding.newKey(), binding.region().localKey(), binding.address(), binding.length());
        for (int i = 0; i < WINDOW_RIGHTS.size(); i++) {
            if (binding.grants(WINDOW_RIGHTS.get(i))) {
                send.grant(WINDOW_RIGHTS.get(i));
            }
        }
    }

    @Override
    public boolean fetchReceive(ReceiveDescriptor receive) {
        return receives.fetchReceive(receive);
    }

    @Override
    public boolean completeSend(SendDescriptor send) {
        return sendCompletions.ring.addSend(sender, send);
    }

    @Override
    public boolean completeReceive(ReceiveDescriptor receive) {
        return receiveEntries.addReceive(receiver, receive, datagrams);
    }

    @Override
    public int ready() {
        return Math.min(served.available(), receiveEntries.room());
    }

    @Override
    public int length(int receive) {
        return served.length(receive);
    }

    @Override
    public long address(int receive) {
        return served.address(receive);
    }

    @Override
    public int key(int receive) {
        return served.key(receive);
    }

    @Override
    public void fill(int receive, int length, boolean hasImmediate, int immediate) {
        receiveEntries.stageReceive(receive, receiver, served.ticket(receive), length, hasImmediate, immediate);
    }

    @Override
    public void complete(int count) {
        served.skip(count);
        receiveEntries.publish(count);
    }

    @Override
    public QueueSizes granted() {
        return sizes;
    }

    @Override
    public void modify(QueuePairChange change, VendorData data) {
        if (change.state() == QueuePairState.RESET) {
            receives.clear();
            discardCompletions();
        }
    }

    @Override
    public void close() {
        discardCompletions();
        sendCompletions.leave(sender);
        receiveCompletions.leave(receiver);
    }

    private void discardCompletions() {
        sendCompletions.discard(sender);
        receiveCompletions.discard(receiver);
    }
}
