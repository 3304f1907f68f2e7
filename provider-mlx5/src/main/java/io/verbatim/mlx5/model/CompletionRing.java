package io.verbatim.mlx5.model;

import io.verbatim.CompletionStatus;
import io.verbatim.Operation;
import io.verbatim.mlx5.layout.ControlSegment;
import io.verbatim.mlx5.layout.Cqe;
import io.verbatim.mlx5.layout.DoorbellRecord;
import io.verbatim.mlx5.layout.UarPage;
import io.verbatim.mlx5.model.Chip.Count;
import io.verbatim.softnic.common.Receives;
import io.verbatim.softnic.model.AdapterCompletionQueue;
import io.verbatim.softnic.model.CompletionQueueModel;
import io.verbatim.softnic.model.Descriptor;
import io.verbatim.softnic.model.DeviceFault;
import io.verbatim.softnic.model.ReceiveDescriptor;
import io.verbatim.softnic.model.SendDescriptor;
import io.verbatim.spi.CompletionQueueOwner;
import io.verbatim.uverbs.layout.Syndrome;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The adapter's side of a completion ring: writes CQEs, and takes the arming doorbell. */
final class CompletionRing implements CompletionQueueModel, Chip.Queue {
    private static final int CONSUMER_INDEX_BITS = 24;

    private final Host host;
    private final AdapterCompletionQueue queue;
    private final KernelEvents events;
    private final MemorySegment ring;
    private final MemorySegment record;
    private final int entrySize;
    private final int slots;
    private final int uar;
    /** The number that the next arm request must carry. */
    private volatile int sequence;
    private @Nullable CompletionQueueOwner owner;

    CompletionRing(Host host, AdapterCompletionQueue queue, KernelEvents events, MemorySegment ring,
            MemorySegment record, int entrySize, int uar) {
        this.host = host;
        this.queue = queue;
        this.events = events;
        this.ring = ring;
        this.record = record;
        this.entrySize = entrySize;
        this.uar = uar;
        slots = (int) (ring.byteSize() / entrySize);
    }

    @Override
    public int uar() {
        return uar;
    }

    @Override
    public int entries() {
        return slots - 1;
    }

    int payloadCapacity() {
        return entrySize == Cqe.SIZE ? Cqe.SMALL_PAYLOAD : Cqe.LARGE_PAYLOAD;
    }

    /** The send's tag is its WQE's head. Returns false if the ring is full. */
    boolean addSend(SendDescriptor send, int userIndex) {
        int position = (int) queue.written();
        if (isFull(position)) {
            return false;
        }
        long head = send.tag();
        int kind = send.status() == CompletionStatus.SUCCESS ? Cqe.REQUEST : Cqe.REQUEST_ERROR;
        Cqe.encode(ring, offset(position), userIndex, 0, (int) send.length());
        publish(position, send,
                Cqe.tail(kind, ControlSegment.opcode(head), ControlSegment.queuePair(head),
                        ControlSegment.index(head)));
        return true;
    }

    /** The receive's tag is its WQE's index. Returns false if the ring is full. */
    boolean addReceive(ReceiveDescriptor receive, int queuePair, int userIndex, boolean datagram) {
        int position = (int) queue.written();
        if (isFull(position)) {
            return false;
        }
        int kind = receive.status() == CompletionStatus.SUCCESS ? kindOf(receive.operation()) : Cqe.RECEIVE_ERROR;
        Cqe.encode(ring, offset(position), userIndex, Receives.immediateOrKey(receive), (int) receive.length());
        if (datagram && kind != Cqe.RECEIVE_ERROR) {
            Cqe.encodeSource(ring, offset(position), receive.sourceQueuePair(), receive.sourceLid(),
                    receive.serviceLevel(), receive.hasRoutingHeader());
        }
        publish(position, receive, Cqe.tail(kind, 0, queuePair, (int) receive.tag()));
        return true;
    }

    private static int kindOf(Operation operation) {
        return switch (operation) {
            case WRITE_WITH_IMMEDIATE -> Cqe.RECEIVED_WRITE;
            case SEND_WITH_IMMEDIATE -> Cqe.RECEIVED_WITH_IMMEDIATE;
            case SEND_WITH_INVALIDATE -> Cqe.RECEIVED_WITH_INVALIDATE;
            default -> Cqe.RECEIVED;
        };
    }

    private void publish(int position, Descriptor done, long plainTail) {
        long at = offset(position);
        long tail = plainTail;
        if (done.status() != CompletionStatus.SUCCESS) {
            Cqe.encodeSyndrome(ring, at, Syndrome.code(done.status()));
        } else if (done.isCaptured()) {
            tail = Cqe.withPayload(tail, (int) done.length());
            MemorySegment.copy(done.captured(), 0, ring, Cqe.payloadOffset(at, tail), done.length());
            host.chip().count(Count.SCATTERED_TO_CQE);
        }
        Cqe.publish(ring, at, Cqe.withOwner(tail, (position & slots) != 0));
    }

    private boolean isFull(int position) {
        int unconsumed = UarPage.unconsumed(position, DoorbellRecord.consumed(record));
        if (unconsumed > slots) {
            throw new DeviceFault("The record of completion queue %#x says that %d entries were consumed, of %d written"
                    .formatted(queue.number(), DoorbellRecord.consumed(record), position));
        }
        return unconsumed >= entries();
    }

    private long offset(int position) {
        return (long) (position & (slots - 1)) * entrySize + entrySize - Cqe.SIZE;
    }

    void arm(int word) {
        // On the model's own thread the record may already hold a later request.
        if (!host.context().isThreaded() && DoorbellRecord.armWord(record) != word) {
            throw new DeviceFault("Completion queue %#x was armed with %#x while its doorbell record said %#x"
                    .formatted(queue.number(), word, DoorbellRecord.armWord(record)));
        }
        if (UarPage.sequence(word) == sequence) {
            queue.arm(UarPage.solicitedOnly(word), word, CONSUMER_INDEX_BITS);
        } else {
            host.chip().count(Count.STALE_ARMS);
        }
    }

    @Override
    @SuppressWarnings("NonAtomicVolatileUpdate") // The completion queue's lock is held.
    public void interrupt(CompletionQueueOwner listener) {
        owner = listener;
        sequence = (sequence + 1) & UarPage.SEQUENCE_MASK;
        events.raise(queue.number());
    }

    /** The kernel has read this queue's event. */
    void notifyOwner() {
        if (owner != null) {
            owner.notified();
        }
    }

    @Override
    public void close() {
        host.chip().completionRings.remove(queue.number());
    }
}
