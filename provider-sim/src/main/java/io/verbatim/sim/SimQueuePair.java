package io.verbatim.sim;

import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairState;
import io.verbatim.softnic.adapter.Requester;
import io.verbatim.softnic.adapter.SoftQueuePair;
import io.verbatim.spi.BufferList;
import io.verbatim.spi.QueuePairDriver;
import io.verbatim.spi.QueueSizes;
import io.verbatim.spi.SendWork;
import io.verbatim.uverbs.VendorData;

/** A queue pair. A send is carried out, as far as it can be, before its post returns. */
final class SimQueuePair implements QueuePairDriver {
    private final SoftQueuePair queuePair;
    private final WorkQueues queues;

    SimQueuePair(SoftQueuePair queuePair) {
        this.queuePair = queuePair;
        queues = (WorkQueues) queuePair.model();
        queuePair.responder().promiseDoorbells();
    }

    @Override
    public int number() {
        return queuePair.number();
    }

    @Override
    public QueueSizes granted() {
        return queues.granted();
    }

    @Override
    public QueuePairState state() {
        return queuePair.state();
    }

    @Override
    public void modify(QueuePairChange change) {
        queuePair.modify(change, VendorData.NONE);
    }

    @Override
    public boolean postSend(SendWork[] requests, int count, int firstTicket) {
        Requester requester = queuePair.requester();
        if (count == 1 && requester.express().writeUnlocked(requests[0], firstTicket, queues.signalAll)) {
            return true;
        }
        synchronized (requester) {
            int done = requester.express().post(requests, count, firstTicket, queues.signalAll);
            if (done < count) {
                queues.offer(requests, done, count, firstTicket);
                requester.ring();
            }
        }
        return true;
    }

    @Override
    public void postReceive(BufferList[] requests, int count, int firstTicket) {
        for (int i = 0; i < count; i++) {
            queues.receives.stage(i, requests[i], firstTicket + i);
        }
        queues.receives.publish(count);
        queuePair.responder().ring();
    }

    @Override
    public void close() {
        queuePair.close();
    }
}
