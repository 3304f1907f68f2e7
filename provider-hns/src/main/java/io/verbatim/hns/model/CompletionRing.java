package io.verbatim.hns.model;

import io.verbatim.CompletionStatus;
import io.verbatim.hns.layout.Cqe;
import io.verbatim.hns.layout.Doorbell;
import io.verbatim.softnic.common.Receives;
import io.verbatim.softnic.model.AdapterCompletionQueue;
import io.verbatim.softnic.model.CompletionQueueModel;
import io.verbatim.softnic.model.DeviceFault;
import io.verbatim.softnic.model.ReceiveDescriptor;
import io.verbatim.softnic.model.SendDescriptor;
import io.verbatim.spi.CompletionQueueOwner;
import io.verbatim.uverbs.driver.Sizes;
import io.verbatim.uverbs.layout.Syndrome;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The adapter's side of a completion ring: writes CQEs, and takes the doorbells that free and arm it. */
final class CompletionRing implements CompletionQueueModel {
    private static final int NONE = -1;

    private final Host host;
    private final AdapterCompletionQueue queue;
    private final MemorySegment ring;
    private final @Nullable MemorySegment record;
    private final int entrySize;
    private final int slots;
    private volatile int rungIndex;
    private volatile int armedSequence = NONE;
    /** A request with this number was made before the driver saw the last event, and is ignored. */
    private volatile int firedSequence = NONE;

    CompletionRing(Host host, AdapterCompletionQueue queue, MemorySegment ring, int entrySize, int slots,
            @Nullable MemorySegment record) {
        this.host = host;
        this.queue = queue;
        this.ring = ring;
        this.entrySize = entrySize;
        this.slots = slots;
        this.record = record;
    }

    /** Linux replies with the index mask. */
    @Override
    public int entries() {
        return slots - 1;
    }

    boolean hasRoomForPayload() {
        return entrySize == Cqe.LARGE_SIZE;
    }

    boolean isFull() {
        int consumed = record == null ? rungIndex : Doorbell.readRecord(record);
        int unconsumed = ((int) queue.written() - consumed) & Doorbell.CONSUMER_INDEX_MASK;
        if (unconsumed > slots) {
            throw new DeviceFault("Completion queue %#x was told that %d entries were consumed, of %d written"
                    .formatted(queue.number(), consumed, queue.written()));
        }
        return unconsumed == slots;
    }

    /** The tag is the CQE's header without status and owner. */
    void addSend(SendDescriptor send, int queuePair) {
        Cqe.encode(ring, next(), queuePair, 0, (int) send.length(), false);
        publish((int) send.tag(), send.status());
    }

    /** @param inWqe whether a captured message has been put into the receive's WQE, and not left for this entry */
    void addReceive(ReceiveDescriptor receive, int queuePair, boolean datagram, boolean inWqe) {
        int flags = Cqe.RECEIVE | (inWqe ? Cqe.RQ_INLINE : 0);
        if (receive.status() != CompletionStatus.SUCCESS) {
            Cqe.encode(ring, next(), queuePair, 0, 0, false);
        } else {
            encodeMessage(receive, queuePair, datagram, receive.isCaptured() && !inWqe);
            flags |= Cqe.receiveOpcode(receive.operation());
        }
        publish(Cqe.newHeader(flags, Cqe.SUCCESS, (int) receive.tag()), receive.status());
    }

    void consume(long doorbell) {
        rungIndex = Doorbell.consumerIndex(doorbell);
    }

    void arm(long doorbell) {
        if (Doorbell.sequence(doorbell) != firedSequence) {
            armedSequence = Doorbell.sequence(doorbell);
            queue.arm(Doorbell.isSolicitedOnly(doorbell), Doorbell.consumerIndex(doorbell), Sizes.log2(slots) + 1);
        }
    }

    @Override
    public void interrupt(CompletionQueueOwner owner) {
        firedSequence = armedSequence;
        owner.notified();
    }

    @Override
    public void close() {
        host.completionRings.remove(queue.number());
    }

    private void encodeMessage(ReceiveDescriptor receive, int queuePair, boolean datagram, boolean payload) {
        long at = next();
        Cqe.encode(ring, at, queuePair, Receives.immediateOrKey(receive), (int) receive.length(), payload);
        if (payload) {
            MemorySegment.copy(receive.captured(), 0, ring, at + Cqe.PAYLOAD, receive.length());
        }
        if (datagram) {
            Cqe.encodeSource(ring, at, receive.sourceQueuePair(), receive.serviceLevel(), receive.hasRoutingHeader());
        }
    }

    private void publish(int header, CompletionStatus status) {
        int code = status == CompletionStatus.SUCCESS ? Cqe.SUCCESS : Syndrome.code(status);
        Cqe.publish(ring, next(), header | Cqe.newHeader(0, code, 0), (int) queue.written(), slots);
    }

    private long next() {
        return (queue.written() & (slots - 1)) * entrySize;
    }
}
