package com.example.acme.model;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import com.example.acme.layout.Ring;
import com.example.acme.layout.Wqe;
import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairState;
import io.verbatim.softnic.model.AdapterQueuePair;
import io.verbatim.softnic.model.Descriptor;
import io.verbatim.softnic.model.DeviceFault;
import io.verbatim.softnic.model.QueuePairModel;
import io.verbatim.softnic.model.ReceiveDescriptor;
import io.verbatim.softnic.model.SendDescriptor;
import io.verbatim.spi.QueueSizes;
import io.verbatim.uverbs.VendorData;
import java.lang.foreign.MemorySegment;

/** The device's side of a queue pair. It is strict, so that a driver's mistake shows at once. */
record WorkRings(AdapterQueuePair queuePair, Ring sends, Ring receives, Runnable onClose) implements QueuePairModel {
    @Override
    public QueueSizes granted() {
        return queuePair.requestedSizes();
    }

    @Override
    public boolean fetchSend(SendDescriptor send) {
        int index = sends.consumer();
        if (index == sends.producer()) {
            return false;
        }
        MemorySegment memory = sends.memory();
        long at = sends.slot(index);
        int opcode = memory.get(JAVA_INT, at + Wqe.OPCODE);
        if (opcode < 0 || opcode >= Wqe.OPERATIONS.size()) {
            throw new DeviceFault("Send " + index + " has the unknown opcode " + opcode);
        }
        int flags = memory.get(JAVA_INT, at + Wqe.FLAGS);
        send.operation(Wqe.OPERATIONS.get(opcode));
        send.flags((flags & Wqe.SIGNALED) != 0, (flags & Wqe.SOLICITED) != 0, (flags & Wqe.FENCED) != 0);
        send.immediate(memory.get(JAVA_INT, at + Wqe.IMMEDIATE));
        send.remote(memory.get(JAVA_LONG, at + Wqe.REMOTE_ADDRESS), memory.get(JAVA_INT, at + Wqe.REMOTE_KEY));
        consume(sends, index, send);
        return true;
    }

    @Override
    public boolean fetchReceive(ReceiveDescriptor receive) {
        int index = receives.consumer();
        if (index == receives.producer()) {
            return false;
        }
        consume(receives, index, receive);
        return true;
    }

    @Override
    public boolean completeSend(SendDescriptor send) {
        return ((CompletionRing) queuePair.sendCompletions()).write(queuePair.number(), send, false);
    }

    @Override
    public boolean completeReceive(ReceiveDescriptor receive) {
        return ((CompletionRing) queuePair.receiveCompletions()).write(queuePair.number(), receive, true);
    }

    @Override
    public void modify(QueuePairChange change, VendorData data) {
        if (change.state() == QueuePairState.RESET) {
            sends.consumer(0);
            receives.consumer(0);
        }
    }

    @Override
    public void close() {
        onClose.run();
    }

    private static void consume(Ring ring, int index, Descriptor request) {
        MemorySegment memory = ring.memory();
        int count = memory.get(JAVA_INT, ring.slot(index) + Wqe.COUNT);
        if (count < 0 || count > Wqe.MAX_BUFFERS) {
            throw new DeviceFault("Request " + index + " claims " + count + " buffers");
        }
        for (int i = 0; i < count; i++) {
            long buffer = ring.slot(index) + Wqe.BUFFERS + (long) i * Wqe.BUFFER_BYTES;
            request.addBuffer(memory.get(JAVA_LONG, buffer + Wqe.BUFFER_ADDRESS),
                    memory.get(JAVA_INT, buffer + Wqe.BUFFER_LENGTH), memory.get(JAVA_INT, buffer + Wqe.BUFFER_KEY));
        }
        request.tag(index);
        ring.consumer(index + 1);
    }
}
