package io.verbatim.mlx4.model;

import static io.verbatim.uverbs.layout.BigEndian.LOW_24_BITS;

import io.verbatim.CompletionStatus;
import io.verbatim.Operation;
import io.verbatim.mlx4.layout.ControlSegment;
import io.verbatim.mlx4.layout.Cqe;
import io.verbatim.mlx4.layout.Doorbells;
import io.verbatim.softnic.common.Receives;
import io.verbatim.softnic.model.AdapterCompletionQueue;
import io.verbatim.softnic.model.CompletionQueueModel;
import io.verbatim.softnic.model.DeviceFault;
import io.verbatim.softnic.model.ReceiveDescriptor;
import io.verbatim.softnic.model.SendDescriptor;
import io.verbatim.spi.CompletionQueueOwner;
import io.verbatim.uverbs.layout.Syndrome;
import java.lang.foreign.MemorySegment;

/** The adapter's side of a completion ring: writes CQEs, and takes the arming doorbell. */
final class CompletionRing implements CompletionQueueModel {
    private static final int NONE = -1;

    private final Host host;
    private final AdapterCompletionQueue queue;
    private final MemorySegment ring;
    private final MemorySegment record;
    private final int entrySize;
    private final int slots;
    private volatile int armedSequence = NONE;
    /** A request with this number was made before the driver saw the last event, and is ignored. */
    private volatile int firedSequence = NONE;

    CompletionRing(Host host, AdapterCompletionQueue queue, MemorySegment ring, MemorySegment record) {
        this.host = host;
        this.queue = queue;
        this.ring = ring;
        this.record = record;
        entrySize = host.variant().cqeSize();
        slots = (int) (ring.byteSize() / entrySize);
    }

    @Override
    public int entries() {
        return slots - 1;
    }

    /** Returns false if the ring is full. */
    boolean addSend(SendDescriptor send, int queuePair) {
        int position = (int) queue.written();
        if (isFull(position)) {
            return false;
        }
        int tag = (int) send.tag();
        Cqe.encode(ring, offset(position), queuePair, 0, (int) send.length());
        publish(position, true, ControlSegment.opcode(tag), ControlSegment.index(tag), send.status());
        return true;
    }

    /** Returns false if the ring is full. */
    boolean addReceive(ReceiveDescriptor receive, int queuePair, boolean datagram) {
        int position = (int) queue.written();
        if (isFull(position)) {
            return false;
        }
        int opcode = receive.status() == CompletionStatus.SUCCESS ? opcodeOf(receive.operation()) : Cqe.ERROR;
        long at = offset(position);
        Cqe.encode(ring, at, queuePair, Receives.immediateOrKey(receive), (int) receive.length());
        if (datagram && opcode != Cqe.ERROR) {
            Cqe.encodeSource(ring, at, receive.sourceQueuePair(), receive.sourceLid(), receive.hasRoutingHeader());
            Cqe.encodeServiceLevel(ring, at, receive.serviceLevel(), host.variant().ethernet());
        }
        publish(position, false, opcode, (int) receive.tag(), receive.status());
        return true;
    }

    void arm(int word) {
        if (!Doorbells.isSolicitedOnly(word) && !Doorbells.isForAnyCompletion(word)) {
            throw new DeviceFault(
                    "Completion queue %#x got the unknown arm request %#x".formatted(queue.number(), word));
        }
        // On the model's own thread the record may already hold a later request.
        if (!host.context().isThreaded() && Doorbells.recordedArmWord(record) != word) {
            throw new DeviceFault("Completion queue %#x was armed with %#x while its doorbell record said %#x"
                    .formatted(queue.number(), word, Doorbells.recordedArmWord(record)));
        }
        if (Doorbells.sequence(word) == firedSequence) {
            host.counters().staleArms.increment();
            return;
        }
        armedSequence = Doorbells.sequence(word);
        queue.arm(Doorbells.isSolicitedOnly(word), word, Doorbells.CONSUMER_INDEX_BITS);
    }

    @Override
    public void interrupt(CompletionQueueOwner owner) {
        firedSequence = armedSequence;
        owner.notified();
    }

    @Override
    public void close() {
        host.completionRings().remove(queue.number());
    }

    private static int opcodeOf(Operation operation) {
        return switch (operation) {
            case WRITE_WITH_IMMEDIATE -> Cqe.RECEIVED_WRITE;
            case SEND_WITH_IMMEDIATE -> Cqe.RECEIVED_WITH_IMMEDIATE;
            case SEND_WITH_INVALIDATE -> Cqe.RECEIVED_WITH_INVALIDATE;
            default -> Cqe.RECEIVED;
        };
    }

    private void publish(int position, boolean send, int opcode, int index, CompletionStatus status) {
        long tail = status == CompletionStatus.SUCCESS
                ? Cqe.tail(send, opcode, index, 0)
                : Cqe.tail(send, Cqe.ERROR, index, Syndrome.code(status));
        Cqe.publish(ring, offset(position), tail, (position & slots) != 0);
    }

    private boolean isFull(int position) {
        int consumed = Doorbells.recordedConsumed(record);
        int unconsumed = (position - consumed) & LOW_24_BITS;
        if (unconsumed > slots) {
            throw new DeviceFault("The record of completion queue %#x says that %d entries were consumed, of %d written"
                    .formatted(queue.number(), consumed, position));
        }
        return unconsumed >= entries();
    }

    private long offset(int position) {
        return (long) (position & (slots - 1)) * entrySize + Cqe.fieldsOffset(entrySize);
    }
}
