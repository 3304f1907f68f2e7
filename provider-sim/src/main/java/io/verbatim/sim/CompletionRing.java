package io.verbatim.sim;

import io.verbatim.CompletionStatus;
import io.verbatim.Operation;
import io.verbatim.softnic.model.CompletionQueueModel;
import io.verbatim.softnic.model.Descriptor;
import io.verbatim.softnic.model.ReceiveDescriptor;
import io.verbatim.softnic.model.SendDescriptor;
import io.verbatim.spi.CompletionSink;
import io.verbatim.spi.QueuePairOwner;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Holds exactly as many completions as were asked for. Writers hold the queue's lock; the one poller takes none. A slot
 * names its queue pair by a number, and keeps its other references if it can, since each store would cost a GC barrier.
 */
final class CompletionRing implements CompletionQueueModel {
    private static final class Slot {
        int owner;
        CompletionStatus status = CompletionStatus.SUCCESS;
        Operation operation = Operation.SEND;
        boolean receive;
        boolean datagram;
        boolean hasRoutingHeader;
        int ticket;
        int length;
        int immediateOrKey;
        int sourceQueuePair;
        int sourceLid;
        int serviceLevel;
    }

    private final int capacity;
    private final int mask;
    private final Slot[] slots;
    private final AtomicInteger written = new AtomicInteger();
    private final AtomicInteger polled = new AtomicInteger();
    private final BitSet joined = new BitSet();
    private volatile @Nullable QueuePairOwner[] owners = new QueuePairOwner[2];

    CompletionRing(int capacity) {
        this.capacity = capacity;
        // At least one more than the capacity: the entry that is being reported counts as polled.
        slots = new Slot[Integer.highestOneBit(capacity) << 1];
        Arrays.setAll(slots, _ -> new Slot());
        mask = slots.length - 1;
    }

    @Override
    public int entries() {
        return capacity;
    }

    int join(QueuePairOwner owner) {
        int number = joined.nextClearBit(0);
        joined.set(number);
        if (number == owners.length) {
            owners = Arrays.copyOf(owners, 2 * number);
        }
        owners[number] = owner;
        return number;
    }

    /** Its entries have been discarded. */
    void leave(int owner) {
        owners[owner] = null;
        joined.clear(owner);
    }

    boolean addSend(int owner, SendDescriptor send) {
        Slot slot = claim(owner, send, false);
        if (slot == null) {
            return false;
        }
        boolean fetches = slot.operation == Operation.READ || slot.operation.isAtomic();
        slot.length = fetches ? (int) send.length() : 0;
        written.setRelease(written.getPlain() + 1);
        return true;
    }

    boolean addReceive(int owner, ReceiveDescriptor receive, boolean datagram) {
        Slot slot = claim(owner, receive, true);
        if (slot == null) {
            return false;
        }
        slot.length = (int) receive.length();
        slot.immediateOrKey = slot.operation.hasImmediate() ? receive.immediate() : receive.keyToInvalidate();
        slot.datagram = datagram;
        slot.sourceQueuePair = receive.sourceQueuePair();
        slot.sourceLid = receive.sourceLid();
        slot.serviceLevel = receive.serviceLevel();
        slot.hasRoutingHeader = receive.hasRoutingHeader();
        written.setRelease(written.getPlain() + 1);
        return true;
    }

    int poll(CompletionSink sink, int limit) {
        int first = polled.getPlain();
        int count = Math.min(limit, written.getAcquire() - first);
        for (int i = 0; i < count; i++) {
            // The sink frees a work queue's slot, so the room must be here before another thread's post needs it.
            polled.setRelease(first + i + 1);
            report(slots[(first + i) & mask], sink);
        }
        return count;
    }

    /** Removes one queue pair's entries and keeps the order of the others, under the lock and while no poll runs. */
    void discard(int owner) {
        int kept = polled.get();
        int end = written.get();
        for (int at = kept; at != end; at++) {
            Slot slot = slots[at & mask];
            if (slot.owner != owner) {
                slots[at & mask] = slots[kept & mask];
                slots[kept++ & mask] = slot;
            }
        }
        written.set(kept);
    }

    private @Nullable Slot claim(int owner, Descriptor request, boolean receive) {
        int next = written.getPlain();
        if (next - polled.getAcquire() == capacity) {
            return null;
        }
        Slot slot = slots[next & mask];
        slot.owner = owner;
        slot.receive = receive;
        slot.ticket = (int) request.tag();
        if (slot.status != request.status()) {
            slot.status = request.status();
        }
        if (slot.operation != request.operation()) {
            slot.operation = request.operation();
        }
        return slot;
    }

    private void report(Slot slot, CompletionSink sink) {
        QueuePairOwner owner = Objects.requireNonNull(owners[slot.owner]);
        if (slot.status != CompletionStatus.SUCCESS) {
            sink.failed(owner, slot.receive, slot.ticket, slot.status, 0);
        } else if (!slot.receive) {
            sink.sent(owner, slot.ticket, slot.operation, slot.length);
        } else {
            sink.received(owner, slot.ticket, slot.operation, slot.length, slot.immediateOrKey);
            if (slot.datagram) {
                sink.datagramSource(slot.sourceQueuePair, slot.sourceLid, slot.serviceLevel, slot.hasRoutingHeader);
            }
        }
    }
}
