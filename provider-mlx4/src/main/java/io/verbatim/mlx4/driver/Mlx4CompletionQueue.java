package io.verbatim.mlx4.driver;

import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.mlx4.abi.QueueAbi;
import io.verbatim.mlx4.layout.Cqe;
import io.verbatim.mlx4.layout.Decoded;
import io.verbatim.mlx4.layout.Doorbells;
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

/**
 * A completion ring. The adapter writes each entry's owner bit as the parity of its lap, so the driver only publishes
 * how many it has consumed. Creating the queue makes the entries invalid, and the kernel keeps one in reserve.
 */
final class Mlx4CompletionQueue extends UverbsCompletionQueue {
    private final MemorySegment ring;
    private final MemorySegment record;
    private final Mmio doorbells;
    private final NumberTable<Mlx4QueuePair> queuePairs;
    private final @Nullable WqeTrace trace;
    private final int entries;
    private final int entryShift;
    private final int fieldsOffset;
    private final int number;
    /** Tells the adapter that an arm request is newer than the last event. */
    private final AtomicInteger sequence = new AtomicInteger(Doorbells.FIRST_SEQUENCE);
    private int consumed;
    /** That of the last entry, which saves most look-ups. */
    private @Nullable Mlx4QueuePair recent;
    private int recentNumber;

    Mlx4CompletionQueue(Mlx4Device device, CompletionQueueCreation creation) {
        super(creation);
        doorbells = device.doorbells();
        queuePairs = device.queuePairs();
        trace = device.trace();
        entries = Sizes.powerOfTwo(creation.capacity() + 1);
        entryShift = Sizes.log2(device.completionEntrySize());
        fieldsOffset = Cqe.fieldsOffset(device.completionEntrySize());
        ring = creation.resources().allocateDma((long) entries << entryShift);
        record = creation.resources().allocateRecord(device.doorbellRecords());

        VendorData data = VendorData.of(QueueAbi.REQUEST_SIZE, QueueAbi.REPLY_SIZE);
        QueueAbi.BUFFER.set(data.request(), ring.address());
        QueueAbi.DOORBELL_RECORD.set(data.request(), record.address());
        creation.create(entries - 1, data, sequence::incrementAndGet);
        number = QueueAbi.NUMBER.get(data.reply());
    }

    @Override
    public int capacity() {
        return entries - 1;
    }

    @Override
    public int poll(CompletionSink sink, int limit) {
        return limit == 1 ? pollOne(sink) : pollMany(sink, limit);
    }

    /** Spares the set-up of two loops. */
    private int pollOne(CompletionSink sink) {
        int position = consumed;
        long at = offset(position);
        long tail = Cqe.acquireTail(ring, at);
        if (!Cqe.isReady(tail, isOddLap(position))) {
            return 0;
        }
        if (!complete(position, at, tail, sink)) {
            throw skipSenseless(at);
        }
        release(1);
        return 1;
    }

    private int pollMany(CompletionSink sink, int limit) {
        int first = consumed;
        int ready = countReady(first, limit);
        // One barrier for them all. Without it a field could be read from before the adapter wrote the entry.
        DeviceOrder.afterOwnershipCheck();
        int polled = 0;
        while (polled < ready && complete(first + polled, sink)) {
            polled++;
        }
        if (polled > 0) {
            release(polled);
        } else if (ready > 0) {
            // The good completions before such an entry have been delivered by an earlier poll.
            throw skipSenseless(offset(first));
        }
        return polled;
    }

    /** The barrier that follows also keeps the JIT from taking these reads out of a caller's loop. */
    private int countReady(int first, int limit) {
        int most = Math.min(limit, entries);
        int ready = 0;
        while (ready < most && Cqe.isReady(ring, offset(first + ready), isOddLap(first + ready))) {
            ready++;
        }
        return ready;
    }

    /** Returns false, having done nothing, for an entry that fits no request. */
    private boolean complete(int position, CompletionSink sink) {
        long at = offset(position);
        return complete(position, at, Cqe.tail(ring, at), sink);
    }

    private boolean complete(int position, long at, long tail, CompletionSink sink) {
        if (trace != null) {
            trace.completion(number, Integer.toUnsignedLong(position), Decoded.cqe(ring, at));
        }
        Mlx4QueuePair queuePair = queuePair(Cqe.queuePair(ring, at));
        return queuePair != null && queuePair.complete(ring, at, tail, sink);
    }

    @Override
    public void arm(boolean solicitedOnly) {
        int word = Doorbells.armWord(sequence.get(), solicitedOnly, consumed);
        if (trace != null) {
            trace.doorbell("cq %#x arm".formatted(number), "sequence=%d consumed=%s solicitedOnly=%b"
                    .formatted(Doorbells.sequence(word), Integer.toUnsignedString(consumed), solicitedOnly));
        }
        Doorbells.recordArmWord(record, word);
        // Else the doorbell could overtake the record, which the adapter may read in its place.
        DeviceOrder.beforeDoorbell();
        doorbells.store64BigEndian(Doorbells.ARM, Doorbells.arm(word, number));
    }

    /**
     * Removes the entries of a queue pair that can cause no more, by moving the older entries of others up over them.
     * The adapter may go on writing behind the last entry seen here.
     */
    void discard(int queuePair, ReceiveSlots receives) {
        recent = null;
        int end = consumed + countReady(consumed, entries);
        DeviceOrder.afterOwnershipCheck();
        int removed = 0;
        for (int position = end - 1; position - consumed >= 0; position--) {
            long at = offset(position);
            long tail = Cqe.tail(ring, at);
            if (Cqe.queuePair(ring, at) == queuePair) {
                removed++;
                if (!Cqe.isSend(tail)) {
                    receives.retire(Cqe.index(tail));
                }
            } else if (removed > 0) {
                Cqe.copyBody(ring, at, offset(position + removed));
                Cqe.publish(ring, offset(position + removed), tail, isOddLap(position + removed));
            }
        }
        if (removed > 0) {
            release(removed);
        }
    }

    private @Nullable Mlx4QueuePair queuePair(int wanted) {
        if (recent == null || recentNumber != wanted) {
            recent = queuePairs.get(wanted);
            recentNumber = wanted;
        }
        return recent;
    }

    private void release(int count) {
        consumed += count;
        // Else the adapter could overwrite an entry that is still being read.
        DeviceOrder.beforeReleasingEntries();
        Doorbells.recordConsumed(record, consumed);
    }

    private long offset(int position) {
        return ((long) (position & (entries - 1)) << entryShift) + fieldsOffset;
    }

    private boolean isOddLap(int position) {
        return (position & entries) != 0;
    }

    private VerbsException skipSenseless(long at) {
        String entry = Decoded.cqe(ring, at);
        release(1);
        return new VerbsException(Reason.DEVICE_FAILURE, ("Completion queue %#x holds an entry that fits no request: "
                + "%s. Close the device, and look for adapter errors in the kernel's log.").formatted(number, entry));
    }
}
