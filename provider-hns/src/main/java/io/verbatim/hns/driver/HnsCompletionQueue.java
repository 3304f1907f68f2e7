package io.verbatim.hns.driver;

import io.verbatim.hns.abi.QueueAbi;
import io.verbatim.hns.abi.QueuePairBuffer;
import io.verbatim.hns.layout.Cqe;
import io.verbatim.hns.layout.Decoded;
import io.verbatim.hns.layout.Doorbell;
import io.verbatim.spi.CompletionSink;
import io.verbatim.uverbs.Mmio;
import io.verbatim.uverbs.VendorData;
import io.verbatim.uverbs.driver.CompletionQueueCreation;
import io.verbatim.uverbs.driver.DeviceOrder;
import io.verbatim.uverbs.driver.NumberTable;
import io.verbatim.uverbs.driver.WqeTrace;
import io.verbatim.uverbs.ring.LappedCompletionQueue;
import io.verbatim.uverbs.ring.Repeats;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A completion ring, whose count of consumed entries goes to a record or else to the doorbell register. */
final class HnsCompletionQueue extends LappedCompletionQueue {
    /** Null if the adapter must be told through the register. */
    private final @Nullable MemorySegment record;
    private final Mmio doorbells;
    private final NumberTable<HnsQueuePair> queuePairs;
    private final @Nullable WqeTrace trace;
    private final int capacity;
    private final int number;
    private final AtomicInteger sequence = new AtomicInteger(Doorbell.FIRST_SEQUENCE);
    /** That of the last entry, which saves most look-ups. */
    private @Nullable HnsQueuePair recent;
    private int recentNumber;

    HnsCompletionQueue(HnsDevice device, CompletionQueueCreation creation) {
        super(creation, QueuePairBuffer.slotsFor(creation.setup().capacity()), device.completionEntrySize,
                QueuePairBuffer.PAGE_SIZE);
        doorbells = device.doorbells;
        queuePairs = device.queuePairs;
        trace = device.trace();
        MemorySegment offered = creation.resources().allocateDoorbellRecord();
        VendorData data = VendorData.of(QueueAbi.CQ_REQUEST_SIZE, QueueAbi.CQ_REPLY_SIZE);
        QueueAbi.BUFFER.set(data.request(), ring.address());
        QueueAbi.RECORD.set(data.request(), offered.address());
        QueueAbi.CQ_ENTRY_SIZE.set(data.request(), device.completionEntrySize);
        // The kernel's reply is the index mask, one below the ring's size, even if the whole ring was asked for.
        capacity = Math.max(creation.setup().capacity(), creation.create(slots, data, sequence::incrementAndGet));
        number = QueueAbi.CQ_NUMBER.get(data.reply());
        record = (QueueAbi.CQ_FLAGS.get(data.reply()) & QueueAbi.USES_RECORD) != 0 ? offered : null;
    }

    @Override
    public int capacity() {
        return capacity;
    }

    @Override
    public int poll(CompletionSink sink, int limit) {
        return pollEntries(sink, limit);
    }

    @Override
    protected int take(int position, int limit, CompletionSink sink) {
        long at = entryStart(position);
        int header = Cqe.header(ring, at);
        if (!Cqe.isReady(header, position, slots)) {
            return 0;
        }
        if (trace != null) {
            trace.completion(number, Integer.toUnsignedLong(position), Decoded.cqe(ring, at));
        }
        HnsQueuePair queuePair = queuePair(Cqe.queuePair(ring, at));
        if (queuePair == null) {
            return SENSELESS;
        }
        int count = limit > 1 && trace == null && Cqe.isSendWithoutResult(header) ? countSends(position, limit) : 1;
        if (count > 1) {
            queuePair.completeInARow(header, count, sink);
            return count;
        }
        return queuePair.complete(ring, at, header, sink) ? 1 : SENSELESS;
    }

    private int countSends(int position, int limit) {
        long at = entryStart(position);
        int ready = Repeats.countLittleEndian(ring, at, entryShift, onSameLap(position, limit), Cqe.HEADER_FIELD,
                Cqe.NEXT_INDEX);
        // Else a queue pair's number could be read from before the adapter wrote the entry.
        DeviceOrder.afterOwnershipCheck();
        return ready == 1
                ? 1
                : Repeats.countLittleEndian(ring, at + Cqe.SECOND_WORD, entryShift, ready, Cqe.QUEUE_PAIR_FIELD, 0);
    }

    @Override
    public void arm(boolean solicitedOnly) {
        long doorbell = Doorbell.arm(number, consumed() & (2 * slots - 1), sequence.get(), solicitedOnly);
        if (trace != null) {
            trace.doorbell("cq %#x arm".formatted(number), Decoded.doorbell(doorbell));
        }
        doorbells.store64LittleEndian(Doorbell.REGISTER, doorbell);
    }

    @Override
    protected void publishConsumed(int count) {
        if (trace != null) {
            trace.doorbell("cq %#x %s".formatted(number, record == null ? "register" : "record"),
                    Decoded.doorbell(Doorbell.consumed(number, count)));
        }
        if (record != null) {
            Doorbell.setRecord(record, count & Doorbell.CONSUMER_INDEX_MASK);
        } else {
            doorbells.store64LittleEndian(Doorbell.REGISTER, Doorbell.consumed(number, count));
        }
    }

    @Override
    protected boolean isReady(int position) {
        return Cqe.isReady(Cqe.header(ring, entryStart(position)), position, slots);
    }

    @Override
    protected int queuePairAt(int position) {
        return Cqe.queuePair(ring, entryStart(position));
    }

    @Override
    protected int receiveIndexAt(int position) {
        int header = Cqe.header(ring, entryStart(position));
        return (header & Cqe.RECEIVE) != 0 ? Cqe.index(header) : -1;
    }

    @Override
    protected void move(int from, int to) {
        MemorySegment.copy(ring, entryStart(from), ring, entryStart(to), 1L << entryShift);
        Cqe.publish(ring, entryStart(to), Cqe.header(ring, entryStart(from)), to, slots);
    }

    @Override
    protected void forgetQueuePairs() {
        recent = null;
    }

    @Override
    protected String describe(int position) {
        return "cq %#x %s".formatted(number, Decoded.cqe(ring, entryStart(position)));
    }

    private @Nullable HnsQueuePair queuePair(int wanted) {
        if (recent == null || recentNumber != wanted) {
            recent = queuePairs.get(wanted);
            recentNumber = wanted;
        }
        return recent;
    }
}
