package io.verbatim.mlx5.driver;

import io.verbatim.Operation;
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
import io.verbatim.uverbs.driver.WqeTrace;
import io.verbatim.uverbs.ring.LappedCompletionQueue;
import io.verbatim.uverbs.ring.Repeats;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A completion ring, of which the kernel keeps one entry in reserve. */
final class Mlx5CompletionQueue extends LappedCompletionQueue {
    private static final int NO_NUMBER = -1;

    private final MemorySegment record;
    private final Mmio page;
    private final NumberTable<Mlx5QueuePair> queuePairs;
    private final @Nullable WqeTrace trace;
    private final int entrySize;
    private final int number;
    /** Tells the adapter that an arm request is newer than the last event. */
    private final AtomicInteger events = new AtomicInteger();
    // With the last entry's queue pair at hand, the loads that follow need not wait for the entry and the table.
    private @Nullable Mlx5QueuePair recent;
    /** Null also while tracing, which the short way leaves out. */
    private @Nullable SendQueue recentSends;
    private int recentNumber = NO_NUMBER;

    Mlx5CompletionQueue(Mlx5Device device, CompletionQueueCreation creation) {
        super(creation, Sizes.powerOfTwo(creation.setup().capacity() + 1), device.completionEntrySize(), 1);
        page = device.uars().completionPage();
        queuePairs = device.queuePairs();
        trace = device.trace();
        entrySize = device.completionEntrySize();
        record = creation.resources().allocateDoorbellRecord();
        // A zeroed entry would pass for a completion of the first lap.
        for (int position = 0; position < slots; position++) {
            Cqe.publish(ring, offset(position), Cqe.tail(Cqe.INVALID, 0, 0, 0));
        }

        VendorData data = VendorData.of(CompletionQueueAbi.REQUEST_SIZE, CompletionQueueAbi.REPLY_SIZE);
        CompletionQueueAbi.RING.set(data.request(), ring.address());
        CompletionQueueAbi.DOORBELL_RECORD.set(data.request(), record.address());
        CompletionQueueAbi.ENTRY_SIZE.set(data.request(), entrySize);
        device.uars().nameCompletionPage(data.request());
        creation.create(slots - 1, data, events::incrementAndGet);
        number = CompletionQueueAbi.NUMBER.get(data.reply());
    }

    MemorySegment ring() {
        return ring;
    }

    @Override
    public int capacity() {
        return slots - 1;
    }

    @Override
    public int poll(CompletionSink sink, int limit) {
        return pollEntries(sink, limit);
    }

    @Override
    protected int take(int position, int limit, CompletionSink sink) {
        long at = offset(position);
        long tail = Cqe.tail(ring, at);
        SendQueue sends = recentSends;
        // The commonest entry takes one comparison and one look-up.
        Operation operation = Wqe.operationWithoutResult(Cqe.opcode(tail));
        if (sends == null || operation == null || !Cqe.isPlainSend(tail, recentNumber, isOddLap(position))) {
            return Cqe.isReady(tail, isOddLap(position)) ? complete(position, tail, sink) : 0;
        }
        int ticket = sends.ticket(Cqe.index(tail));
        int count = limit == 1 ? 1 : countSends(position, Cqe.index(tail), limit);
        if (count == 1) {
            sink.sent(sends.owner, ticket, operation, 0);
        } else {
            // Each WQE starts one block after the one before, so no request lies between them.
            sink.sentInARow(sends.owner, ticket, count, operation);
        }
        return count;
    }

    private int countSends(int position, int index, int limit) {
        // Past the last index, the step would carry into the queue pair's number.
        int most = Math.min(onSameLap(position, limit), Wqe.COUNTER_MASK + 1 - index);
        return Repeats.countBigEndian(ring, offset(position) + Cqe.TAIL_OFFSET, entryShift, most, Cqe.TAIL_FIELDS,
                Cqe.NEXT_INDEX);
    }

    private int complete(int position, long tail, CompletionSink sink) {
        long at = offset(position);
        if (trace != null) {
            trace.completion(number, Integer.toUnsignedLong(position), Decoded.cqe(ring, at));
        }
        Mlx5QueuePair queuePair = Cqe.queuePair(tail) == recentNumber ? recent : find(Cqe.queuePair(tail));
        return queuePair != null && queuePair.complete(ring, at, tail, sink) ? 1 : SENSELESS;
    }

    @Override
    public void arm(boolean solicitedOnly) {
        int word = UarPage.armWord(events.get(), solicitedOnly, consumed());
        if (trace != null) {
            trace.doorbell("cq %#x arm".formatted(number), "sequence=%d consumed=%s solicitedOnly=%b"
                    .formatted(UarPage.sequence(word), Integer.toUnsignedString(consumed()), solicitedOnly));
        }
        DoorbellRecord.setArmWord(record, word);
        // Else the doorbell could overtake the record, which the adapter may read in its place.
        DeviceOrder.beforeWriteCombining();
        page.store64BigEndian(UarPage.COMPLETION_DOORBELL, UarPage.completionDoorbell(word, number));
        page.flush();
    }

    @Override
    protected void publishConsumed(int count) {
        DoorbellRecord.setConsumed(record, count);
    }

    @Override
    protected boolean isReady(int position) {
        return Cqe.isReady(Cqe.tail(ring, offset(position)), isOddLap(position));
    }

    @Override
    protected int queuePairAt(int position) {
        return Cqe.queuePair(Cqe.tail(ring, offset(position)));
    }

    @Override
    protected int receiveIndexAt(int position) {
        long tail = Cqe.tail(ring, offset(position));
        return Cqe.isReceive(tail) ? Cqe.index(tail) : -1;
    }

    @Override
    protected void move(int from, int to) {
        MemorySegment.copy(ring, entryStart(from), ring, entryStart(to), entrySize);
        Cqe.publish(ring, offset(to), Cqe.withOwner(Cqe.tail(ring, offset(from)), isOddLap(to)));
    }

    @Override
    protected void forgetQueuePairs() {
        recent = null;
        recentSends = null;
        recentNumber = NO_NUMBER;
    }

    @Override
    protected String describe(int position) {
        return "cq %#x %s".formatted(number, Decoded.cqe(ring, offset(position)));
    }

    private @Nullable Mlx5QueuePair find(int queuePair) {
        recent = queuePairs.get(queuePair);
        recentNumber = recent == null ? NO_NUMBER : queuePair;
        recentSends = recent == null || trace != null ? null : recent.sends;
        return recent;
    }

    /** Where the 64 bytes that {@link Cqe} describes lie. */
    private long offset(int position) {
        return entryStart(position) + entrySize - Cqe.SIZE;
    }
}
