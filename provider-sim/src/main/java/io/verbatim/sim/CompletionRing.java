package io.verbatim.sim;

import static io.verbatim.sim.Words.high;
import static io.verbatim.sim.Words.pair;

import io.verbatim.CompletionStatus;
import io.verbatim.Operation;
import io.verbatim.softnic.model.CompletionQueueModel;
import io.verbatim.softnic.model.Descriptor;
import io.verbatim.softnic.model.ReceiveDescriptor;
import io.verbatim.softnic.model.SendDescriptor;
import io.verbatim.spi.CompletionSink;
import io.verbatim.spi.QueuePairOwner;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Holds exactly as many completions as were asked for. Writers hold the queue's lock; the one poller takes none. A slot
 * has no references, whose stores would cost GC barriers. Its words have these fields, from the low bits up:
 *
 * <pre>
 * ticket, number of the queue pair | length, immediate or key | flags, operation, status, service level, LID, source
 * </pre>
 */
final class CompletionRing implements CompletionQueueModel {
    private static final int WORDS = 3;
    /** How many entries may count as polled while they are still being reported. */
    private static final int MOST_REPORTED = 32;
    private static final long RECEIVE = 1;
    private static final long DATAGRAM = 1 << 1;
    private static final long ROUTING_HEADER = 1 << 2;
    private static final int OPERATION_SHIFT = 4;
    private static final int STATUS_SHIFT = 12;
    private static final int SERVICE_LEVEL_SHIFT = 20;
    private static final int LID_SHIFT = 24;
    private static final int SOURCE_SHIFT = 40;
    private static final int CODE_MASK = 0xff;
    private static final int SERVICE_LEVEL_MASK = 0xf;
    private static final int LID_MASK = 0xffff;
    private static final Operation[] OPERATIONS = Operation.values();
    private static final CompletionStatus[] STATUSES = CompletionStatus.values();
    private static final long RECEIVED = RECEIVE | kind(Operation.SEND, CompletionStatus.SUCCESS);
    private static final long RECEIVED_IMMEDIATE =
            RECEIVE | kind(Operation.SEND_WITH_IMMEDIATE, CompletionStatus.SUCCESS);

    private final int capacity;
    private final int mask;
    private final long[] words;
    private final AtomicInteger written = new AtomicInteger();
    private final AtomicInteger polled = new AtomicInteger();
    private final BitSet joined = new BitSet();
    private volatile @Nullable QueuePairOwner[] owners = new QueuePairOwner[2];

    CompletionRing(int capacity) {
        this.capacity = capacity;
        int slots = Integer.highestOneBit(capacity + MOST_REPORTED - 1) << 1;
        words = new long[slots * WORDS];
        mask = slots - 1;
    }

    @Override
    public int entries() {
        return capacity;
    }

    int join(QueuePairOwner owner) {
        int number = joined.nextClearBit(0);
        joined.set(number);
        if (number == owners.length) {
            owners = Arrays.copyOf(owners, 2 * number);
        }
        owners[number] = owner;
        return number;
    }

    /** Its entries have been discarded. */
    void leave(int owner) {
        owners[owner] = null;
        joined.clear(owner);
    }

    int room() {
        return capacity - (written.getPlain() - polled.getAcquire());
    }

    boolean addSend(int owner, SendDescriptor send) {
        Operation operation = send.operation();
        int length = operation == Operation.READ || operation.isAtomic() ? (int) send.length() : 0;
        return add(owner, send, length, 0, 0);
    }

    boolean addReceive(int owner, ReceiveDescriptor receive, boolean datagram) {
        int detail = receive.operation().hasImmediate() ? receive.immediate() : receive.keyToInvalidate();
        return add(owner, receive, (int) receive.length(), detail, datagram ? RECEIVE | sourceOf(receive) : RECEIVE);
    }

    /** Writes the entry of a send that was received, {@code index} places after the newest. It must have room. */
    void stageReceive(int index, int owner, int ticket, int length, boolean hasImmediate, int immediate) {
        stage(index, pair(ticket, owner), pair(length, immediate), hasImmediate ? RECEIVED_IMMEDIATE : RECEIVED);
    }

    void publish(int count) {
        written.setRelease(written.getPlain() + count);
    }

    int poll(CompletionSink sink, int limit) {
        int count = Math.min(limit, written.getAcquire() - polled.getPlain());
        for (int left = count; left > 0; left -= MOST_REPORTED) {
            reportNext(Math.min(left, MOST_REPORTED), sink);
        }
        return count;
    }

    /** Removes one queue pair's entries and keeps the order of the others, under the lock and while no poll runs. */
    void discard(int owner) {
        int kept = polled.get();
        int end = written.get();
        for (int at = kept; at != end; at++) {
            if (high(words[slotOf(at)]) != owner) {
                System.arraycopy(words, slotOf(at), words, slotOf(kept++), WORDS);
            }
        }
        written.set(kept);
    }

    private boolean add(int owner, Descriptor request, int length, int detail, long flags) {
        if (room() == 0) {
            return false;
        }
        stage(0, pair((int) request.tag(), owner), pair(length, detail),
                flags | kind(request.operation(), request.status()));
        publish(1);
        return true;
    }

    private void stage(int index, long names, long values, long kind) {
        int at = slotOf(written.getPlain() + index);
        words[at] = names;
        words[at + 1] = values;
        words[at + 2] = kind;
    }

    private void reportNext(int count, CompletionSink sink) {
        int first = polled.getPlain();
        // The sink frees a work queue's slot, so the room must be here before another thread's post needs it.
        polled.setRelease(first + count);
        @Nullable
        QueuePairOwner[] known = owners;
        long[] all = words;
        int last = mask;
        for (int i = 0; i < count; i++) {
            int at = ((first + i) & last) * WORDS;
            long names = all[at];
            long values = all[at + 1];
            long kind = all[at + 2];
            QueuePairOwner owner = Objects.requireNonNull(known[high(names)]);
            if (kind == RECEIVED) {
                sink.received(owner, (int) names, Operation.SEND, (int) values, 0);
            } else {
                report(owner, (int) names, values, kind, sink);
            }
        }
    }

    private static void report(QueuePairOwner owner, int ticket, long values, long kind, CompletionSink sink) {
        CompletionStatus status = STATUSES[(int) (kind >>> STATUS_SHIFT) & CODE_MASK];
        Operation operation = OPERATIONS[(int) (kind >>> OPERATION_SHIFT) & CODE_MASK];
        if (status != CompletionStatus.SUCCESS) {
            sink.failed(owner, (kind & RECEIVE) != 0, ticket, status, 0);
        } else if ((kind & RECEIVE) == 0) {
            sink.sent(owner, ticket, operation, (int) values);
        } else {
            sink.received(owner, ticket, operation, (int) values, high(values));
            if ((kind & DATAGRAM) != 0) {
                sink.datagramSource((int) (kind >>> SOURCE_SHIFT), (int) (kind >>> LID_SHIFT) & LID_MASK,
                        (int) (kind >>> SERVICE_LEVEL_SHIFT) & SERVICE_LEVEL_MASK, (kind & ROUTING_HEADER) != 0);
            }
        }
    }

    private int slotOf(int position) {
        return (position & mask) * WORDS;
    }

    private static long kind(Operation operation, CompletionStatus status) {
        return (long) operation.ordinal() << OPERATION_SHIFT | (long) status.ordinal() << STATUS_SHIFT;
    }

    private static long sourceOf(ReceiveDescriptor datagram) {
        return DATAGRAM | (datagram.hasRoutingHeader() ? ROUTING_HEADER : 0)
                | (long) (datagram.serviceLevel() & SERVICE_LEVEL_MASK) << SERVICE_LEVEL_SHIFT
                | (long) (datagram.sourceLid() & LID_MASK) << LID_SHIFT
                | (long) datagram.sourceQueuePair() << SOURCE_SHIFT;
    }
}
