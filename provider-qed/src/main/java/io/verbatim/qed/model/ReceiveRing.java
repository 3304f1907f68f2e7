package io.verbatim.qed.model;

import io.verbatim.qed.layout.Chain;
import io.verbatim.qed.layout.Decoded;
import io.verbatim.qed.layout.ReceiveWqe;
import io.verbatim.softnic.model.AdapterQueuePair;
import io.verbatim.softnic.model.DeviceFault;
import io.verbatim.softnic.model.ReceiveDescriptor;
import java.lang.foreign.MemorySegment;

/** Reads and checks the WQEs of a queue pair's own receive ring. A receive's tag is the count consumed with it. */
final class ReceiveRing extends WorkRing {
    /** On iWARP: a count that waits for the second doorbell. */
    private volatile int announced;

    ReceiveRing(QedModel device, AdapterQueuePair queuePair, MemorySegment memory) {
        super(device, queuePair, memory, queuePair.requestedSizes().receiveDepth());
    }

    void ring(int count) {
        announced = count;
        if (!device.isIwarp()) {
            notice();
        }
    }

    void notice() {
        if (produce(announced)) {
            queuePair.ringReceive();
        }
    }

    boolean fetch(ReceiveDescriptor receive) {
        if (unread() == 0) {
            return false;
        }
        MemorySegment ring = chain.memory();
        int count = checkedCount();
        for (int i = 0, at = position; i < count; i++, at = chain.next(at)) {
            if (i > 0 && ReceiveWqe.ownCount(ring, at) != 0) {
                throw fault("has a count in an entry other than its first");
            }
            receive.addBuffer(ReceiveWqe.address(ring, at), ReceiveWqe.length(ring, at), ReceiveWqe.ownKey(ring, at));
        }
        stepOver(count);
        receive.tag(fetched);
        return true;
    }

    /** Extends the flush of one receive to all that are posted after it, and returns the count consumed then. */
    int flushFrom(int tag) {
        if (tag != fetched) {
            return tag;
        }
        for (int left = unread(); left > 0; left--) {
            stepOver(checkedCount());
        }
        return fetched;
    }

    private int checkedCount() {
        int count = ReceiveWqe.ownCount(chain.memory(), position);
        if (count == 0 || count > ReceiveWqe.MAX_BUFFERS) {
            throw fault("does not have 1 to 4 entries");
        }
        return count;
    }

    private DeviceFault fault(String broken) {
        return new DeviceFault("The receive WQE at element %d %s: %s".formatted(position / Chain.ELEMENT, broken,
                Decoded.receive(chain, position)));
    }
}
