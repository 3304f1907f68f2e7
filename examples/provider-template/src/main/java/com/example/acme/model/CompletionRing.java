package com.example.acme.model;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import com.example.acme.layout.Cqe;
import com.example.acme.layout.Ring;
import com.example.acme.layout.Wqe;
import io.verbatim.softnic.model.CompletionQueueModel;
import io.verbatim.softnic.model.Descriptor;
import java.lang.foreign.MemorySegment;

/** The device's side of a completion queue. */
record CompletionRing(Ring ring, Runnable onClose) implements CompletionQueueModel {
    /** Returns false if the ring is full. */
    boolean write(int queuePair, Descriptor request, boolean receive) {
        int index = ring.producer();
        if (index - ring.consumer() == ring.slots()) {
            return false;
        }
        MemorySegment memory = ring.memory();
        long at = ring.slot(index);
        memory.set(JAVA_INT, at + Cqe.QUEUE_PAIR, queuePair);
        memory.set(JAVA_INT, at + Cqe.INDEX, (int) request.tag());
        memory.set(JAVA_INT, at + Cqe.IS_RECEIVE, receive ? 1 : 0);
        memory.set(JAVA_INT, at + Cqe.STATUS, request.status().code());
        memory.set(JAVA_INT, at + Cqe.OPCODE, Wqe.OPERATIONS.indexOf(request.operation()));
        memory.set(JAVA_INT, at + Cqe.LENGTH, (int) request.length());
        memory.set(JAVA_INT, at + Cqe.IMMEDIATE, request.immediate());
        ring.producer(index + 1);
        return true;
    }

    @Override
    public int entries() {
        return ring.slots();
    }

    @Override
    public void close() {
        onClose.run();
    }
}
