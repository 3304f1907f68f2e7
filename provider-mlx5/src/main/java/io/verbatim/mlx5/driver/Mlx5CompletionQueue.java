package io.verbatim.mlx5.driver;

import io.verbatim.Operation;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.mlx5.abi.CompletionQueueAbi;
import io.verbatim.mlx5.layout.Cqe;
import io.verbatim.mlx5.layout.Decoded;
import io.verbatim.mlx5.layout.DoorbellRecord;
import io.verbatim.mlx5.layout.UarPage;
import io.verbatim.mlx5.layout.Wqe;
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
 * A completion ring. The adapter writes each entry's owner bit as the parity of its lap, so the driver never writes to
 * an entry that it has read. It only publishes how many it has consumed. The kernel keeps one entry in reserve.
 */
final class Mlx5CompletionQueue extends UverbsCompletionQueue {
    private static final int NO_NUMBER = -1;

    private final MemorySegment ring;
    private final MemorySegment record;
    private final Mmio page;
    private final NumberTable<Mlx5QueuePair> queuePairs;
    private final @Nullable WqeTrace trace;
    private final int entries;
    private final int entrySize;
    private final int ringMask;
    private final int lapShift;
    private final int number;
    /** Tells the adapter that an arm request is newer than the last event. */
    private final AtomicInteger events = new AtomicInteger();
    private int consumed;
    // With the last entry's queue pair at hand, the loads that follow need not wait for the entry and the table.
    private @Nullable Mlx5QueuePair recent;
    /** Null also while tracing, which the short way leaves out. */
    private @Nullable SendQueue recentSends;
    private int recentNumber = NO_NUMBER;

    Mlx5CompletionQueue(Mlx5Device device, CompletionQueueCreation creation) {
        super(creation);
        page = device.uars().completionPage();
        queuePairs = device.queuePairs();
        trace = device.trace();
        entries = Sizes.powerOfTwo(creation.capacity() + 1);
        entrySize = device.completionEntrySize();
        lapShift = Sizes.log2(entries);
        ringMask = entries * entrySize - 1;
        ring = creation.resources().allocateDma((long) entries * entrySize);
        record = creation.resources().allocateRecord(device.doorbellRecords());
        // A zeroed entry would pass for a completion of the first lap.
        for (int position = 0; position < entries; position++) {
            Cqe.publish(ring, offset(position), Cqe.tail(Cqe.INVALID, 0, 0, 0));
        }

        VendorData data = VendorData.of(CompletionQueueAbi.REQUEST_SIZE, CompletionQueueAbi.REPLY_SIZE);
        CompletionQueueAbi.RING.set(data.request(), ring.address());
        CompletionQueueAbi.DOORBELL_RECORD.set(data.request(), record.address());
        CompletionQueueAbi.ENTRY_SIZE.set(data.request(), entrySize);
        device.uars().nameCompletionPage(data.request());
        creation.create(entries - 1, data, events::incrementAndGet);
        number = CompletionQueueAbi.NUMBER.get(data.reply());
    }

    MemorySegment ring() {
        return ring;
    }

    @Override
    public int capacity() {
        return entries - 1;
    }

    @Override
    public int poll(CompletionSink sink, int limit) {
        // The first is taken outside the loop, whose set-up would be a tenth of a lone completion's cost.
        if (limit == 0 || !take(consumed, sink)) {
            return 0;
        }
        int polled = 1;
        while (polled < limit && take(consumed + polled, sink)) {
            polled++;
        }
        release(polled);
        return polled;
    }

    private boolean take(int position, CompletionSink sink) {
        long tail = Cqe.tail(ring, offset(position));
        SendQueue sends = recentSends;
        // The commonest entry takes one comparison and one look-up.
        Operation operation = Wqe.operationWithoutResult(Cqe.opcode(tail));
        if (sends != null && operation != null && Cqe.isPlainSend(tail, recentNumber, position >>> lapShift)) {
            sink.sent(sends.owner, sends.ticket(Cqe.index(tail)), operation, 0);
            return true;
        }
        return Cqe.isReady(tail, isOddLap(position)) && complete(position, tail, sink);
    }

    /** Returns false for an entry that fits no request. The good ones before it are delivered first. */
    private boolean complete(int position, long tail, CompletionSink sink) {
        long at = offset(position);
        if (trace != null) {
            trace.completion(number, Integer.toUnsignedLong(position), Decoded.cqe(ring, at));
        }
        Mlx5QueuePair queuePair = Cqe.queuePair(tail) == recentNumber ? recent : find(Cqe.queuePair(tail));
        if (queuePair != null && queuePair.complete(ring, at, tail, sink)) {
            return true;
        }
        if (position == consumed) {
            throw skipSenseless(at);
        }
        return false;
    }

    @Override
    public void arm(boolean solicitedOnly) {
        int word = UarPage.armWord(events.get(), solicitedOnly, consumed);
        if (trace != null) {
            trace.doorbell("cq %#x arm".formatted(number), "sequence=%d consumed=%s solicitedOnly=%b"
                    .formatted(UarPage.sequence(word), Integer.toUnsignedString(consumed), solicitedOnly));
        }
        DoorbellRecord.setArmWord(record, word);
        // Else the doorbell could overtake the record, which the adapter may read in its place.
        DeviceOrder.beforeWriteCombining();
        page.store64BigEndian(UarPage.COMPLETION_DOORBELL, UarPage.completionDoorbell(word, number));
        page.flush();
    }

    /**
     * Removes the entries of a queue pair that can cause no more, by moving the older entries of others up over them.
     * The adapter may go on writing behind the last entry seen here.
     */
    void discard(int queuePair, ReceiveSlots receives) {
        recent = null;
        recentSends = null;
        recentNumber = NO_NUMBER;
        int waiting = 0;
        while (waiting < entries
                && Cqe.isReady(Cqe.tail(ring, offset(consumed + waiting)), isOddLap(consumed + waiting))) {
            waiting++;
        }
        int removed = 0;
        while (waiting-- > 0) {
            int position = consumed + waiting;
            long tail = Cqe.tail(ring, offset(position));
            if (Cqe.queuePair(tail) == queuePair) {
                removed++;
                if (Cqe.isReceive(tail)) {
                    receives.retire(Cqe.index(tail));
                }
            } else if (removed > 0) {
                int target = position + removed;
                MemorySegment.copy(ring, entryStart(position), ring, entryStart(target), entrySize);
                Cqe.publish(ring, offset(target), Cqe.withOwner(tail, isOddLap(target)));
            }
        }
        if (removed > 0) {
            release(removed);
        }
    }

    private @Nullable Mlx5QueuePair find(int queuePair) {
        recent = queuePairs.get(queuePair);
        recentNumber = recent == null ? NO_NUMBER : queuePair;
        recentSends = recent == null || trace != null ? null : recent.sends;
        return recent;
    }

    private void release(int count) {
        consumed += count;
        // Else the adapter could overwrite an entry that is still being read.
        DeviceOrder.beforeReleasingEntries();
        DoorbellRecord.setConsumed(record, consumed);
    }

    private long entryStart(int position) {
        return ((long) position * entrySize) & ringMask;
    }

    /** Where the 64 bytes that {@link Cqe} describes lie. */
    private long offset(int position) {
        return entryStart(position) + entrySize - Cqe.SIZE;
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
