package io.verbatim.hns.model;

import io.verbatim.AddressVector;
import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairChange.Attribute;
import io.verbatim.QueuePairState;
import io.verbatim.QueuePairType;
import io.verbatim.hns.abi.ContextAbi;
import io.verbatim.hns.abi.QueueAbi;
import io.verbatim.hns.abi.QueuePairBuffer;
import io.verbatim.hns.layout.Cqe;
import io.verbatim.hns.layout.Doorbell;
import io.verbatim.hns.layout.SendWqe;
import io.verbatim.hns.layout.Sge;
import io.verbatim.softnic.model.AdapterQueuePair;
import io.verbatim.softnic.model.DeviceFault;
import io.verbatim.softnic.model.QueuePairModel;
import io.verbatim.softnic.model.ReceiveDescriptor;
import io.verbatim.softnic.model.SendDescriptor;
import io.verbatim.spi.QueueSizes;
import io.verbatim.spi.linux.Errno;
import io.verbatim.uverbs.VendorData;
import io.verbatim.uverbs.driver.Sizes;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A queue pair as the kernel creates and changes it, joining its rings to their completion queues. */
final class KernelQueuePair implements QueuePairModel {
    private static final int MOST_BYTES_IN_WQE = 64;

    private final Host host;
    private final AdapterQueuePair queuePair;
    private final int number;
    private final boolean datagram;
    private final QueueSizes granted;
    private final WqeDecoder decoder;
    private final SendRing sends;
    private final @Nullable MemorySegment sendRecord;
    private final ReceiveWqes receives;
    private final ReceiveCount receiveCount;
    private final boolean inlineInWqe;
    private final CompletionRing sendCompletions;
    private final CompletionRing receiveCompletions;

    KernelQueuePair(Host host, AdapterQueuePair queuePair, VendorData data) {
        this.host = host;
        this.queuePair = queuePair;
        Command command = host.command("create a queue pair");
        MemorySegment request = data.request();
        boolean ownReceives = queuePair.sharedReceives() == null;
        datagram = queuePair.type() == QueuePairType.UD;
        sendCompletions = (CompletionRing) queuePair.sendCompletions();
        receiveCompletions = (CompletionRing) queuePair.receiveCompletions();
        command.require(!host.has(ContextAbi.CQE_INLINE) || receiveCompletions.hasRoomForPayload(),
                "the context takes messages in CQEs, and those of its receive queue are too small");
        QueueSizes sizes = round(command, host.variant, queuePair.requestedSizes(), ownReceives, request);
        boolean extendedInline = host.has(ContextAbi.EXTENDED_INLINE);
        QueuePairBuffer layout = QueuePairBuffer.of(datagram, sizes, extendedInline);
        MemorySegment buffer =
                command.pinRing("the queue pair's rings", QueueAbi.BUFFER.getLong(request), layout.size());
        boolean records = host.variant.records() != Variant.Records.NONE && QueueAbi.QP_FLAGS.isIn(data.reply());
        sendRecord = records && QueueAbi.SEND_RECORD.isIn(request)
                ? command.pinRecord("the send record", QueueAbi.SEND_RECORD.getLong(request))
                : null;
        MemorySegment receiveRecord = records && ownReceives
                ? command.pinRecord("the receive record", QueueAbi.RECORD.getLong(request))
                : null;
        number = queuePair.number();
        decoder = new WqeDecoder(host.variant, queuePair, layout.extendedRing(buffer));
        sends = new SendRing(host, queuePair, layout.sendRing(buffer), layout.extendedRing(buffer), decoder);
        receives = new ReceiveWqes(layout.receiveRing(buffer), layout.receiveSlots(), layout.receiveStride(),
                host.variant.isHip08());
        receiveCount = new ReceiveCount(receiveRecord, layout.receiveSlots());
        inlineInWqe = ownReceives && host.has(ContextAbi.RQ_INLINE);
        // With the flag, Linux grants all the inline data for which there is room.
        int room = Sge.SIZE * Math.max(datagram ? 0 : SendWqe.SGES,
                QueuePairBuffer.extendedPerRequest(datagram, sizes, extendedInline));
        granted = QueueSizes.ofDepths(queuePair.requestedSizes().sendDepth(), sizes.receiveDepth())
                .withBuffers(sizes.sendBuffers(), sizes.receiveBuffers())
                .withInline(extendedInline ? Math.max(sizes.inlineBytes(), room) : sizes.inlineBytes());
        QueueAbi.QP_FLAGS.set(data.reply(),
                (receiveRecord == null ? 0 : QueueAbi.USES_RECORD)
                        | (sendRecord == null ? 0 : QueueAbi.USES_SEND_RECORD)
                        | (host.variant.ownerMode() ? QueueAbi.OWNER_MODE : 0)
                        | (host.variant.directWqe() ? QueueAbi.DIRECT_WQE : 0));
        QueueAbi.DIRECT_PAGE.set(data.reply(), host.variant.directWqe() ? directPageOffset() : 0);
    }

    private static QueueSizes round(Command command, Variant variant, QueueSizes wanted, boolean ownReceives,
            MemorySegment request) {
        int logSlots = QueueAbi.LOG_SEND_SLOTS.get(request);
        command.require(logSlots <= Sizes.log2(Variant.QUEUE_DEPTH),
                "its send ring has more than " + Variant.QUEUE_DEPTH + " slots");
        command.require(QueueAbi.LOG_SEND_STRIDE.get(request) == Sizes.log2(SendWqe.SIZE),
                "its send stride is not 64 bytes");
        command.require(wanted.sendBuffers() <= Variant.BUFFERS, "a send has at most " + Variant.BUFFERS + " buffers");
        if (ownReceives) {
            command.require(wanted.receiveDepth() >= 1 && wanted.receiveDepth() <= Variant.QUEUE_DEPTH,
                    "its receive depth is not from 1 to " + Variant.QUEUE_DEPTH);
            command.require(wanted.receiveBuffers() <= variant.receiveEntries(),
                    "a receive has at most " + variant.receiveEntries() + " entries");
        }
        return QueueSizes.ofDepths(1 << logSlots, ownReceives ? QueuePairBuffer.slotsFor(wanted.receiveDepth()) : 0)
                .withBuffers(wanted.sendBuffers(), ownReceives ? Sizes.powerOfTwo(wanted.receiveBuffers()) : 0)
                .withInline(QueuePairBuffer.roundInline(wanted.inlineBytes(), variant.inlineBytes()));
    }

    long directPageOffset() {
        return (long) number * QueueAbi.DIRECT_PAGE_SIZE;
    }

    void ringSend(long doorbell) {
        if (Doorbell.command(doorbell) != Doorbell.SEND || Doorbell.queue(doorbell) != number) {
            throw new DeviceFault("The page of queue pair %#x got a doorbell that is not for its send ring: %#x"
                    .formatted(number, doorbell));
        }
        host.counters.sendDoorbells.increment();
        sends.announce(Doorbell.producerIndex(doorbell));
        queuePair.ringSend();
    }

    void push(MemorySegment wqe) {
        host.counters.directWqes.increment();
        sends.announceDirect(wqe);
        queuePair.ringSend();
    }

    void ringReceive(long doorbell) {
        receiveCount.ring(doorbell);
        queuePair.ringReceive();
    }

    @Override
    public QueueSizes granted() {
        return granted;
    }

    @Override
    public boolean fetchSend(SendDescriptor send) {
        return sends.fetch(send);
    }

    @Override
    public boolean fetchReceive(ReceiveDescriptor receive) {
        if (receiveCount.waiting() == 0) {
            return false;
        }
        receives.decode(receiveCount.take(), receive);
        if (inlineInWqe) {
            receive.captureUpTo(Math.min(receives.stride(), MOST_BYTES_IN_WQE));
        } else if (host.has(ContextAbi.CQE_INLINE)) {
            receive.captureUpTo(Cqe.PAYLOAD_SIZE);
        }
        return true;
    }

    @Override
    public boolean completeSend(SendDescriptor send) {
        if (sendCompletions.isFull()) {
            return false;
        }
        sendCompletions.addSend(send, number);
        return true;
    }

    @Override
    public boolean completeReceive(ReceiveDescriptor receive) {
        if (receiveCompletions.isFull()) {
            return false;
        }
        if (receive.isCaptured()) {
            host.counters.inlineReceives.increment();
            if (inlineInWqe) {
                receives.overwrite(receive);
            }
        }
        receiveCompletions.addReceive(receive, number, datagram, inlineInWqe && receive.isCaptured());
        return true;
    }

    @Override
    public void modify(QueuePairChange change, VendorData data) {
        QueuePairState from = queuePair.state();
        QueuePairState to = change.state();
        Command command = host.command("move a queue pair from " + from + " to " + to);
        command.require(to != QueuePairState.SQD && !(from == QueuePairState.SQE && to == QueuePairState.RTS)
                && !(from == QueuePairState.RESET && to == QueuePairState.ERROR), "the adapter has no such transition");
        command.require(change.get(Attribute.PARTITION_INDEX) == 0, "the port has one partition key");
        int level = change.path().map(AddressVector::serviceLevel).orElse(0);
        command.require(level <= Doorbell.MAX_SERVICE_LEVEL, "its service level is above 7");
        if (to == QueuePairState.ERROR) {
            flush(command);
        } else if (to == QueuePairState.RESET) {
            sends.rewind();
            receiveCount.rewind();
        } else if (change.has(Attribute.MTU)) {
            decoder.useMtu(change.get(Attribute.MTU));
        }
        QueueAbi.PRIORITY.set(data.reply(), level);
    }

    @Override
    public void close() {
        host.queuePairs.remove(number);
    }

    /** The adapter flushes as far as the kernel tells it, and ignores the driver's doorbells from then on. */
    private void flush(Command command) {
        if (sendRecord == null) {
            throw command.refusal(Errno.EINVAL, "with no send record, it cannot be flushed");
        }
        host.counters.flushCommands.increment();
        sends.flushTo(Doorbell.readRecord(sendRecord));
        receiveCount.limitFlush();
        if (queuePair.state() == QueuePairState.ERROR) {
            queuePair.ringSend();
        }
    }
}
