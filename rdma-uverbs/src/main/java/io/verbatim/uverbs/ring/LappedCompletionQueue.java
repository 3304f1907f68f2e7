package io.verbatim.uverbs.ring;

import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.spi.CompletionSink;
import io.verbatim.uverbs.driver.CompletionQueueCreation;
import io.verbatim.uverbs.driver.DeviceOrder;
import io.verbatim.uverbs.driver.Sizes;
import io.verbatim.uverbs.driver.UverbsCompletionQueue;
import java.lang.foreign.MemorySegment;

/**
 * A completion ring with one entry for each completion, whose owner bit tells the lap on which the adapter wrote it. So
 * the driver never writes to an entry that it has read, and only publishes how many it has consumed. A <em>position</em>
 * is a free-running count of entries. The core's lock on the queue covers every method here.
 */
public abstract class LappedCompletionQueue extends UverbsCompletionQueue {
    /** What {@link #take} returns for an entry that fits no request. */
    protected static final int SENSELESS = -1;

    /** All the entries. */
    protected final MemorySegment ring;
    /** How many entries the ring has. */
    protected final int slots;
    /** An entry has {@code 1 << entryShift} bytes. */
    protected final int entryShift;
    private int consumed;

    /** Allocates the ring. Both numbers are powers of two. */
    protected LappedCompletionQueue(CompletionQueueCreation creation, int slots, int entrySize, long alignment) {
        super(creation);
        this.slots = slots;
        entryShift = Sizes.log2(entrySize);
        ring = creation.resources().allocateDma(Sizes.align((long) slots << entryShift, alignment));
    }

    /**
     * Reports the entry at this position, and may report some that follow it, at most {@code limit} in all.
     *
     * @return how many it reported: 0 if the adapter has yet to write it, or else {@link #SENSELESS}
     */
    protected abstract int take(int position, int limit, CompletionSink sink);

    /** Tells the adapter how many entries were ever consumed. The barrier before it has been made. */
    protected abstract void publishConsumed(int count);

    /** Whether the adapter has written the entry. Later reads see its other fields as the adapter left them. */
    protected abstract boolean isReady(int position);

    /** The number of the queue pair that a ready entry belongs to. */
    protected abstract int queuePairAt(int position);

    /** The WQE index of a ready entry for a receive, and -1 for a send. */
    protected abstract int receiveIndexAt(int position);

    /** Copies an entry, giving the copy the owner bit of its new position. */
    protected abstract void move(int from, int to);

    /** Drops whatever {@link #take} remembers of queue pairs. */
    protected abstract void forgetQueuePairs();

    /** The queue's number and the entry's fields, for a message. */
    protected abstract String describe(int position);

    /**
     * The work of {@link #poll}. A driver calls it from its own, where the JIT knows whose methods these are even in a
     * process with several drivers.
     */
    protected final int pollEntries(CompletionSink sink, int limit) {
        // A lone completion is taken without the loop, whose set-up would be a tenth of its cost.
        int polled = limit == 1 ? take(consumed, 1, sink) : takeMany(sink, limit);
        if (polled > 0) {
            release(polled);
        } else if (polled == SENSELESS) {
            throw skipSenseless();
        }
        return polled;
    }

    /** Removes the entries of a queue pair that can cause no more from both its queues, and retires their receives. */
    public static void discard(int queuePair, LappedCompletionQueue sendCompletions,
            LappedCompletionQueue receiveCompletions, ReceiveSlots receives) {
        receiveCompletions.discard(queuePair, receives);
        if (!sendCompletions.equals(receiveCompletions)) {
            sendCompletions.discard(queuePair, receives);
        }
    }

    /** Moves the older entries of others up over them. The adapter may go on writing behind the last entry seen here. */
    private void discard(int queuePair, ReceiveSlots receives) {
        forgetQueuePairs();
        int waiting = 0;
        while (waiting < slots && isReady(consumed + waiting)) {
            waiting++;
        }
        int removed = 0;
        while (waiting-- > 0) {
            int position = consumed + waiting;
            if (queuePairAt(position) == queuePair) {
                removed++;
                int index = receiveIndexAt(position);
                if (index >= 0) {
                    receives.retire(index);
                }
            } else if (removed > 0) {
                move(position, position + removed);
            }
        }
        if (removed > 0) {
            release(removed);
        }
    }

    /** How many entries were ever consumed. */
    protected final int consumed() {
        return consumed;
    }

    /** The byte at which the entry starts. */
    protected final long entryStart(int position) {
        return (long) (position & (slots - 1)) << entryShift;
    }

    protected final boolean isOddLap(int position) {
        return (position & slots) != 0;
    }

    /** How many of {@code limit} entries from this position lie on its lap. */
    protected final int onSameLap(int position, int limit) {
        return Math.min(limit, slots - (position & (slots - 1)));
    }

    private int takeMany(CompletionSink sink, int limit) {
        int polled = 0;
        while (polled < limit) {
            int taken = take(consumed + polled, limit - polled, sink);
            if (taken <= 0) {
                // The good completions are delivered first; the next poll meets a senseless entry again.
                return polled > 0 ? polled : taken;
            }
            polled += taken;
        }
        return polled;
    }

    private void release(int count) {
        int total = consumed + count;
        consumed = total;
        // Else the adapter could overwrite an entry that is still being read.
        DeviceOrder.beforeReleasingEntries();
        publishConsumed(total);
    }

    private VerbsException skipSenseless() {
        String entry = describe(consumed);
        release(1);
        return new VerbsException(Reason.DEVICE_FAILURE, "A completion queue holds an entry that fits no request: "
                + entry + ". Close the device, and look for adapter errors in the kernel's log.");
    }
}
