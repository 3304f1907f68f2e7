package io.verbatim.hns.driver;

import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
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
import io.verbatim.uverbs.driver.Sizes;
import io.verbatim.uverbs.driver.UverbsCompletionQueue;
import io.verbatim.uverbs.driver.WqeTrace;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A completion ring. The adapter's owner bit tells the lap, so the driver only publishes how many it has consumed. */
final class HnsCompletionQueue extends UverbsCompletionQueue {
    private final MemorySegment ring;
    /** Null if the adapter must be told through the register. */
    private final @Nullable MemorySegment record;
    private final Mmio doorbells;
    private final NumberTable<HnsQueuePair> queuePairs;
    private final @Nullable WqeTrace trace;
    private final int slots;
    private final int capacity;
    private final int entryShift;
    private final int number;
    private final AtomicInteger sequence = new AtomicInteger(Doorbell.FIRST_SEQUENCE);
    private int consumed;
    /** That of the last entry, which saves most look-ups. */
    private @Nullable HnsQueuePair recent;
    private int recentNumber;

    HnsCompletionQueue(HnsDevice device, CompletionQueueCreation creation) {
        super(creation);
        doorbells = device.doorbells;
        queuePairs = device.queuePairs;
        trace = device.trace();
        slots = QueuePairBuffer.slotsFor(creation.capacity());
        entryShift = Sizes.log2(device.completionEntrySize);
        ring = creation.resources().allocateDma(Sizes.align((long) slots << entryShift, QueuePairBuffer.PAGE_SIZE));
        MemorySegment offered = creation.resources().allocateRecord(device.records);
        VendorData data = VendorData.of(QueueAbi.CQ_REQUEST_SIZE, QueueAbi.CQ_REPLY_SIZE);
        QueueAbi.BUFFER.set(data.request(), ring.address());
        QueueAbi.RECORD.set(data.request(), offered.address());
        QueueAbi.CQ_ENTRY_SIZE.set(data.request(), device.completionEntrySize);
        // The kernel's reply is the index mask, one below the ring's size, even if the whole ring was asked for.
        capacity = Math.max(creation.capacity(), creation.create(slots, data, sequence::incrementAndGet).entries());
        number = QueueAbi.CQ_NUMBER.get(data.reply());
        record = (QueueAbi.CQ_FLAGS.get(data.reply()) & QueueAbi.USES_RECORD) != 0 ? offered : null;
    }

    @Override
    public int capacity() {
        return capacity;
    }

    @Override
    public int poll(CompletionSink sink, int limit) {
        int first = consumed;
        int polled = 0;
        for (; polled < limit; polled++) {
            long at = offset(first + polled);
            int header = Cqe.header(ring, at);
            if (!Cqe.isReady(header, first + polled, slots)) {
                break;
            }
            if (trace != null) {
                trace.completion(number, Integer.toUnsignedLong(first + polled), Decoded.cqe(ring, at));
            }
            HnsQueuePair queuePair = queuePair(Cqe.queuePair(ring, at));
            if (queuePair == null || !queuePair.complete(ring, at, header, sink)) {
                if (polled == 0) {
                    throw skipSenseless(at);
                }
                break; // The good completions are delivered first; the next poll meets this entry again.
            }
        }
        if (polled > 0) {
            release(polled);
        }
        return polled;
    }

    @Override
    public void arm(boolean solicitedOnly) {
        long doorbell = Doorbell.arm(number, consumed & (2 * slots - 1), sequence.get(), solicitedOnly);
        if (trace != null) {
            trace.doorbell("cq %#x arm".formatted(number), Decoded.doorbell(doorbell));
        }
        doorbells.store64LittleEndian(Doorbell.REGISTER, doorbell);
    }

    /** Removes the entries of a queue pair that can cause no more, by moving others' older entries up over them. */
    void discard(int queuePair, ReceiveSlots receives) {
        recent = null;
        int end = consumed;
        while (end - consumed < slots && Cqe.isReady(Cqe.header(ring, offset(end)), end, slots)) {
            end++;
        }
        int removed = 0;
        for (int position = end - 1; position - consumed >= 0; position--) {
            long at = offset(position);
            int header = Cqe.header(ring, at);
            if (Cqe.queuePair(ring, at) == queuePair) {
                removed++;
                if ((header & Cqe.RECEIVE) != 0) {
                    receives.retire(Cqe.index(header));
                }
            } else if (removed > 0) {
                MemorySegment.copy(ring, at, ring, offset(position + removed), 1L << entryShift);
                Cqe.publish(ring, offset(position + removed), header, position + removed, slots);
            }
        }
        if (removed > 0) {
            release(removed);
        }
    }

    private @Nullable HnsQueuePair queuePair(int wanted) {
        if (recent == null || recentNumber != wanted) {
            recent = queuePairs.get(wanted);
            recentNumber = wanted;
        }
        return recent;
    }

    private void release(int count) {
        consumed += count;
        if (trace != null) {
            trace.doorbell("cq %#x %s".formatted(number, record == null ? "register" : "record"),
                    Decoded.doorbell(Doorbell.consumed(number, consumed)));
        }
        // Else the adapter could overwrite an entry that is still being read.
        DeviceOrder.beforeReleasingEntries();
        if (record != null) {
            Doorbell.setRecord(record, consumed & Doorbell.CONSUMER_INDEX_MASK);
        } else {
            doorbells.store64LittleEndian(Doorbell.REGISTER, Doorbell.consumed(number, consumed));
        }
    }

    private long offset(int position) {
        return (long) (position & (slots - 1)) << entryShift;
    }

    private VerbsException skipSenseless(long at) {
        String entry = Decoded.cqe(ring, at);
        release(1);
        return new VerbsException(Reason.DEVICE_FAILURE, ("Completion queue %#x holds an entry that fits no request: "
                + "%s. Close the device, and look for adapter errors in the kernel's log.").formatted(number, entry));
    }
}
