package io.verbatim;

import io.verbatim.spi.QueuePairDriver;

/** The core's side of a queue pair's own receive queue. Its depth is 0 if the pair uses a shared one. */
final class ReceiveQueue extends TicketRing {
    private final QueuePair queuePair;
    private final QueuePairDriver driver;
    private final ReceiveBatch batch;
    private final int depth;

    ReceiveQueue(QueuePair queuePair, QueuePairDriver driver, QueuePairLayout layout) {
        super(layout.sizes().receiveDepth(), !layout.singleThreaded());
        this.queuePair = queuePair;
        this.driver = driver;
        depth = layout.sizes().receiveDepth();
        batch = new ReceiveBatch(queuePair, depth, layout.sizes().receiveBuffers());
    }

    boolean tryPost(ReceiveRequest request) {
        lock();
        try {
            queuePair.control.requireReceivable();
            return post(batch.stage(request), 1);
        } finally {
            unlock();
        }
    }

    boolean tryPost(ReceiveRequest[] requests, int count) {
        lock();
        try {
            queuePair.control.requireReceivable();
            return count == 0 || post(batch.stage(requests, count), count);
        } finally {
            unlock();
        }
    }

    int freeSlots() {
        return Math.max(0, depth - outstanding());
    }

    private boolean post(Buffers[] requests, int count) {
        if (count > freeSlots()) {
            return false;
        }
        int first = head();
        for (int i = 0; i < count; i++) {
            id(first + i, requests[i].id);
        }
        head(first + count);
        try {
            driver.postReceive(requests, count, first);
        } catch (RuntimeException failure) {
            head(first);
            throw failure;
        }
        return true;
    }
}
