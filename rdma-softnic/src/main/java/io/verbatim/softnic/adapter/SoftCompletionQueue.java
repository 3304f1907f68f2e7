package io.verbatim.softnic.adapter;

import io.verbatim.AsyncEvent;
import io.verbatim.CompletionStatus;
import io.verbatim.Limit;
import io.verbatim.softnic.model.AdapterCompletionQueue;
import io.verbatim.softnic.model.CompletionQueueModel;
import io.verbatim.softnic.model.QueuePairModel;
import io.verbatim.spi.CompletionQueueOwner;
import java.util.function.Function;

/** A completion queue's arming and overrun. Its monitor is the lock under which models write the ring. */
public final class SoftCompletionQueue {
    private enum Arming {
        NONE, SOLICITED, ANY
    }

    private final Adapter adapter;
    private final CompletionQueueOwner owner;
    private final CompletionQueueModel model;
    private Arming arming = Arming.NONE;
    private long written;
    /** How many entries had been written after the last solicited one. */
    private long solicitedEnd;
    private boolean overrun;

    SoftCompletionQueue(Adapter adapter, CompletionQueueOwner owner,
            Function<SoftCompletionQueue, CompletionQueueModel> models) {
        this.adapter = adapter;
        this.owner = owner;
        model = models.apply(this);
    }

    public CompletionQueueModel model() {
        return model;
    }

    public synchronized long written() {
        return written;
    }

    /** Arms for the next entry. A request for any entry is not narrowed by a later one for solicited entries. */
    public synchronized void arm(boolean solicitedOnly) {
        arming = solicitedOnly && arming != Arming.ANY ? Arming.SOLICITED : Arming.ANY;
    }

    /** See {@link AdapterCompletionQueue#arm}. */
    public synchronized void arm(boolean solicitedOnly, int consumerIndex, int indexBits) {
        arm(solicitedOnly);
        long consumed = written - ((written - consumerIndex) & ((1L << indexBits) - 1));
        if ((solicitedOnly ? solicitedEnd : written) > consumed) {
            fire();
        }
    }

    public void close() {
        model.close();
        adapter.pools.release(Limit.COMPLETION_QUEUES);
    }

    /** Returns false if the queue has overrun, now or before. */
    synchronized boolean add(QueuePairModel rings, SendEntry send) {
        return !overrun && offered(rings.completeSend(send), send.status != CompletionStatus.SUCCESS);
    }

    synchronized boolean add(QueuePairModel rings, ReceiveEntry receive) {
        return !overrun && offered(rings.completeReceive(receive),
                receive.status != CompletionStatus.SUCCESS || receive.solicited());
    }

    private boolean offered(boolean fitted, boolean solicited) {
        if (!fitted) {
            overrun = true;
            adapter.count(Counter.COMPLETION_QUEUE_OVERRUNS);
            owner.raise(AsyncEvent.Type.COMPLETION_QUEUE_ERROR);
            return false;
        }
        added(1, solicited ? 1 : 0);
        return true;
    }

    /** The caller holds the monitor. */
    boolean hasOverrun() {
        return overrun;
    }

    /**
     * Follows so many entries that were written under the monitor.
     *
     * @param untilSolicited how many of them reach up to the last solicited one
     */
    void added(int entries, int untilSolicited) {
        if (untilSolicited > 0) {
            solicitedEnd = written + untilSolicited;
        }
        written += entries;
        if (arming == Arming.ANY || (arming == Arming.SOLICITED && untilSolicited > 0)) {
            fire();
        }
    }

    private void fire() {
        arming = Arming.NONE;
        model.interrupt(owner);
    }
}
