package io.verbatim.mlx4.driver;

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
import io.verbatim.uverbs.driver.WqeTrace;
import io.verbatim.uverbs.ring.LappedCompletionQueue;
import io.verbatim.uverbs.ring.Repeats;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A completion ring. Creating the queue makes the entries invalid, and the kernel keeps one in reserve. */
final class Mlx4CompletionQueue extends LappedCompletionQueue {
    private final MemorySegment record;
    private final Mmio doorbells;
    private final NumberTable<Mlx4QueuePair> queuePairs;
    private final @Nullable WqeTrace trace;
    private final int fieldsOffset;
    private final int number;
    /** Tells the adapter that an arm request is newer than the last event. */
    private final AtomicInteger sequence = new AtomicInteger(Doorbells.FIRST_SEQUENCE);
    /** That of the last entry, which saves most look-ups. */
    private @Nullable Mlx4QueuePair recent;
    private int recentNumber;

    Mlx4CompletionQueue(Mlx4Device device, CompletionQueueCreation creation) {
        super(creation, Sizes.powerOfTwo(creation.setup().capacity() + 1), device.completionEntrySize(), 1);
        doorbells = device.doorbells();
        queuePairs = device.queuePairs();
        trace = device.trace();
        fieldsOffset = Cqe.fieldsOffset(device.completionEntrySize());
        record = creation.resources().allocateDoorbellRecord();

        VendorData data = VendorData.of(QueueAbi.REQUEST_SIZE, QueueAbi.REPLY_SIZE);
        QueueAbi.BUFFER.set(data.request(), ring.address());
        QueueAbi.DOORBELL_RECORD.set(data.request(), record.address());
        creation.create(slots - 1, data, sequence::incrementAndGet);
        number = QueueAbi.NUMBER.get(data.reply());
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
        long tail = Cqe.acquireTail(ring, at);
        if (!Cqe.isReady(tail, isOddLap(position))) {
            return 0;
        }
        if (trace != null) {
            trace.completion(number, Integer.toUnsignedLong(position), Decoded.cqe(ring, at));
        }
        Mlx4QueuePair queuePair = queuePair(Cqe.queuePair(ring, at));
        if (queuePair == null) {
            return SENSELESS;
        }
        int count = limit > 1 && trace == null && Cqe.isSendWithoutResult(tail) ? countSends(position, limit) : 1;
        if (count > 1) {
            queuePair.completeInARow(tail, count, sink);
            return count;
        }
        return queuePair.complete(ring, at, tail, sink) ? 1 : SENSELESS;
    }

    private int countSends(int position, int limit) {
        long at = offset(position);
        int ready = Repeats.countBigEndian(ring, at + Cqe.TAIL_OFFSET, entryShift, onSameLap(position, limit),
                Cqe.SEND_FIELDS, Cqe.NEXT_INDEX);
        // Else a queue pair's number could be read from before the adapter wrote the entry.
        DeviceOrder.afterOwnershipCheck();
        return ready == 1 ? 1 : Repeats.countBigEndian(ring, at, entryShift, ready, Cqe.QUEUE_PAIR_FIELD, 0);
    }

    @Override
    public void arm(boolean solicitedOnly) {
        int word = Doorbells.armWord(sequence.get(), solicitedOnly, consumed());
        if (trace != null) {
            trace.doorbell("cq %#x arm".formatted(number), "sequence=%d consumed=%s solicitedOnly=%b"
                    .formatted(Doorbells.sequence(word), Integer.toUnsignedString(consumed()), solicitedOnly));
        }
        Doorbells.recordArmWord(record, word);
        // Else the doorbell could overtake the record, which the adapter may read in its place.
        DeviceOrder.beforeDoorbell();
        doorbells.store64BigEndian(Doorbells.ARM, Doorbells.arm(word, number));
    }

    @Override
    protected void publishConsumed(int count) {
        Doorbells.recordConsumed(record, count);
    }

    @Override
    protected boolean isReady(int position) {
        return Cqe.isReady(Cqe.acquireTail(ring, offset(position)), isOddLap(position));
    }

    @Override
    protected int queuePairAt(int position) {
        return Cqe.queuePair(ring, offset(position));
    }

    @Override
    protected int receiveIndexAt(int position) {
        long tail = Cqe.tail(ring, offset(position));
        return Cqe.isSend(tail) ? -1 : Cqe.index(tail);
    }

    @Override
    protected void move(int from, int to) {
        Cqe.copyBody(ring, offset(from), offset(to));
        Cqe.publish(ring, offset(to), Cqe.tail(ring, offset(from)), isOddLap(to));
    }

    @Override
    protected void forgetQueuePairs() {
        recent = null;
    }

    @Override
    protected String describe(int position) {
        return "cq %#x %s".formatted(number, Decoded.cqe(ring, offset(position)));
    }

    private @Nullable Mlx4QueuePair queuePair(int wanted) {
        if (recent == null || recentNumber != wanted) {
            recent = queuePairs.get(wanted);
            recentNumber = wanted;
        }
        return recent;
    }

    private long offset(int position) {
        return entryStart(position) + fieldsOffset;
    }
}
