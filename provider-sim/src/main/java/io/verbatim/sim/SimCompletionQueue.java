package io.verbatim.sim;

import io.verbatim.softnic.adapter.Link;
import io.verbatim.softnic.adapter.SoftCompletionQueue;
import io.verbatim.spi.CompletionQueueDriver;
import io.verbatim.spi.CompletionSink;
import io.verbatim.spi.QueuePairOwner;

/** A completion queue. */
final class SimCompletionQueue implements CompletionQueueDriver {
    final SoftCompletionQueue queue;
    final CompletionRing ring;
    private final Link link;

    SimCompletionQueue(SoftCompletionQueue queue, Link link) {
        this.link = link;
        this.queue = queue;
        ring = (CompletionRing) queue.model();
    }

    @Override
    public int capacity() {
        return ring.entries();
    }

    @Override
    public int poll(CompletionSink sink, int limit) {
        int polled = ring.poll(sink, limit);
        return polled == 0 && link.progress() ? ring.poll(sink, limit) : polled;
    }

    @Override
    public void arm(boolean solicitedOnly) {
        queue.arm(solicitedOnly);
        link.expectSleep();
    }

    /** Returns the number by which a queue pair's entries name it, until {@link #leave}. */
    int join(QueuePairOwner owner) {
        synchronized (queue) {
            return ring.join(owner);
        }
    }

    void leave(int owner) {
        synchronized (queue) {
            ring.leave(owner);
        }
    }

    /** Removes a queue pair's entries, while no poll runs. */
    void discard(int owner) {
        synchronized (queue) {
            ring.discard(owner);
        }
    }

    @Override
    public void close() {
        queue.close();
    }
}
