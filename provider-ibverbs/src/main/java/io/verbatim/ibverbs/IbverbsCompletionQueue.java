package io.verbatim.ibverbs;

import static io.verbatim.ibverbs.abi.Constants.IBV_WC_SUCCESS;
import static io.verbatim.ibverbs.abi.Pointers.NULL;
import static io.verbatim.spi.linux.VerbsCodes.IBV_WC_GRH;

import io.verbatim.AsyncEvent;
import io.verbatim.CompletionStatus;
import io.verbatim.Operation;
import io.verbatim.QueuePairType;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.ibverbs.abi.Call;
import io.verbatim.ibverbs.abi.ObjectStructs.IbvCq;
import io.verbatim.ibverbs.abi.WorkStructs.Wc;
import io.verbatim.spi.CompletionQueueDriver;
import io.verbatim.spi.CompletionQueueOwner;
import io.verbatim.spi.CompletionSink;
import io.verbatim.spi.linux.Errno;
import io.verbatim.spi.linux.VerbsCodes;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;

/** An {@code ibv_cq}. Its monitor keeps a close from overlapping a poll, with the single-threaded option too. */
final class IbverbsCompletionQueue implements CompletionQueueDriver, CompletionQueueOwner {
    private final Context context;
    private final Family family;
    private final EventRouter events;
    private final CompletionQueueOwner owner;
    private final Handle handle;
    private final int capacity;
    private final CompletionBuffer buffer = new CompletionBuffer();
    private final AtomicBoolean armed = new AtomicBoolean();
    // The queue pairs that complete here, sorted by number: a map would box the key.
    private int[] numbers = {};
    private final List<IbverbsQueuePair> queuePairs = new ArrayList<>();
    /** Queue pairs that were seen to fail, and are told once this queue's lock is free. */
    private final Queue<IbverbsQueuePair> failing = new ConcurrentLinkedQueue<>();

    IbverbsCompletionQueue(Context context, Family family, EventRouter events, int capacity,
            CompletionQueueOwner owner) {
        this.family = family;
        this.context = context;
        this.events = events;
        this.owner = owner;
        Handle channel = events.channel();
        handle = context.handle().create(context.its("a completion queue of " + capacity + " entries"),
                pointer -> Call.IBV_CREATE_CQ.attempt(pointer, capacity, NULL, channel.address(), 0),
                Call.IBV_DESTROY_CQ::attempt, channel);
        this.capacity = IbvCq.CQE.get(IbvCq.PREFIX.at(handle.address()));
        events.add(handle, this);
    }

    Handle handle() {
        return handle;
    }

    @Override
    public int capacity() {
        return capacity;
    }

    @Override
    public int poll(CompletionSink sink, int limit) {
        int given = 0;
        synchronized (this) {
            boolean mayHaveMore = true;
            while (given < limit && (mayHaveMore || !buffer.isEmpty())) {
                if (buffer.isEmpty()) {
                    int wanted = Math.min(limit - given, CompletionBuffer.BATCH);
                    mayHaveMore = fetch(wanted, given == 0) == wanted;
                } else if (deliver(buffer.memory(), buffer.take(), sink)) {
                    given++;
                }
            }
        }
        for (IbverbsQueuePair queuePair = failing.poll(); queuePair != null; queuePair = failing.poll()) {
            queuePair.checkForFailure();
        }
        return given;
    }

    @Override
    public synchronized void arm(boolean solicitedOnly) {
        long queue = handle.open();
        armed.set(true);
        int errno = context.ops().reqNotifyCq(queue, solicitedOnly && family.seesSolicitedCompletions());
        if (errno != 0) {
            throw Errno.failure(errno, context.its("arm a completion queue"));
        }
        // Soft devices arm with a store to shared memory, which the next poll's load must not overtake.
        VarHandle.fullFence();
    }

    @Override
    public void notified() {
        if (armed.getAndSet(false)) {
            owner.notified();
        }
    }

    @Override
    public void raise(AsyncEvent.Type type) {
        owner.raise(type);
    }

    @Override
    public synchronized void close() {
        handle.close();
        events.remove(handle, this);
    }

    synchronized void attach(IbverbsQueuePair queuePair) {
        int index = Arrays.binarySearch(numbers, queuePair.number());
        if (index < 0) {
            queuePairs.add(-index - 1, queuePair);
            renumber();
        }
    }

    synchronized void detach(IbverbsQueuePair queuePair) {
        if (queuePairs.remove(queuePair)) {
            renumber();
            purge(queuePair);
        }
    }

    /** Removes a queue pair's entries, which not every driver does when it is reset or destroyed. */
    synchronized void purge(IbverbsQueuePair queuePair) {
        fetchAll();
        buffer.removeAll(queuePair.number());
    }

    /** Completes requests as flushed, after everything that the device has completed so far. */
    synchronized void flush(IbverbsQueuePair queuePair, boolean receive, int firstTicket, int count) {
        if (count > 0) {
            fetchAll();
            for (int i = 0; i < count; i++) {
                buffer.addFlushed(queuePair.number(),
                        receive ? WorkIds.receive(firstTicket + i) : WorkIds.send(Operation.SEND, firstTicket + i));
            }
            notified();
        }
    }

    private void renumber() {
        numbers = queuePairs.stream().mapToInt(IbverbsQueuePair::number).toArray();
    }

    /** Fetches what the device holds now; no more, or a busy one could keep this going. */
    private void fetchAll() {
        for (int left = capacity; left > 0; left -= CompletionBuffer.BATCH) {
            if (!handle.isOpen() || fetch(CompletionBuffer.BATCH, false) < CompletionBuffer.BATCH) {
                return;
            }
        }
    }

    /** A failure that is not reported here will be by the next poll. */
    private int fetch(int limit, boolean reportFailure) {
        long at = buffer.reserve(limit);
        int count = context.ops().pollCq(handle.open(), limit, buffer.memory().address() + at);
        if (count < 0 && reportFailure) {
            throw new VerbsException(Reason.DEVICE_FAILURE, "Cannot " + context.its("poll a completion queue")
                    + ": its driver answered " + count
                    + ". The queue has overrun or the device has failed; see dmesg.");
        }
        buffer.added(Math.max(count, 0));
        return count;
    }

    /** Returns whether the entry was still wanted. */
    private boolean deliver(MemorySegment entries, long at, CompletionSink sink) {
        int index = Arrays.binarySearch(numbers, Wc.QP_NUM.get(entries, at));
        long id = Wc.WR_ID.get(entries, at);
        if (index < 0 || !queuePairs.get(index).retire(id)) {
            return false;
        }
        IbverbsQueuePair queuePair = queuePairs.get(index);
        int status = Wc.STATUS.get(entries, at);
        if (status != IBV_WC_SUCCESS) {
            sink.failed(queuePair.owner(), WorkIds.isReceive(id), WorkIds.ticket(id), CompletionStatus.ofCode(status),
                    Wc.VENDOR_ERR.get(entries, at));
            if (queuePair.mustLearnOfFailure()) {
                failing.add(queuePair);
            }
        } else if (WorkIds.isReceive(id)) {
            deliverReceive(entries, at, queuePair, WorkIds.ticket(id), sink);
        } else {
            Operation operation = WorkIds.operation(id);
            int fetched = operation == Operation.READ ? Wc.BYTE_LEN.get(entries, at) : 0;
            sink.sent(queuePair.owner(), WorkIds.ticket(id), operation, operation.isAtomic() ? Long.BYTES : fetched);
        }
        return true;
    }

    private static void deliverReceive(MemorySegment entries, long at, IbverbsQueuePair queuePair, int ticket,
            CompletionSink sink) {
        int flags = queuePair.family().completionFlags(Wc.WC_FLAGS.get(entries, at));
        Operation operation = VerbsCodes.received(Wc.OPCODE.get(entries, at), flags);
        int immediateOrKey = 0;
        if (operation.hasImmediate()) {
            immediateOrKey = Integer.reverseBytes(Wc.IMM_DATA.get(entries, at));
        } else if (operation == Operation.SEND_WITH_INVALIDATE) {
            immediateOrKey = Wc.INVALIDATED_RKEY.get(entries, at);
        }
        sink.received(queuePair.owner(), ticket, operation, Wc.BYTE_LEN.get(entries, at), immediateOrKey);
        if (queuePair.type() == QueuePairType.UD) {
            sink.datagramSource(Wc.SRC_QP.get(entries, at), Wc.SLID.get(entries, at), Wc.SL.get(entries, at),
                    (flags & IBV_WC_GRH) != 0);
        }
    }
}
