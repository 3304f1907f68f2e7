package com.example.acme.model;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import com.example.acme.layout.Abi;
import com.example.acme.layout.Cqe;
import com.example.acme.layout.Ring;
import com.example.acme.layout.Wqe;
import io.verbatim.softnic.model.AdapterCompletionQueue;
import io.verbatim.softnic.model.AdapterContext;
import io.verbatim.softnic.model.AdapterQueuePair;
import io.verbatim.softnic.model.CompletionQueueModel;
import io.verbatim.softnic.model.ContextModel;
import io.verbatim.softnic.model.DeviceFault;
import io.verbatim.softnic.model.QueuePairModel;
import io.verbatim.spi.QueueSizes;
import io.verbatim.spi.linux.Errno;
import io.verbatim.uverbs.RegisterSink;
import io.verbatim.uverbs.VendorData;
import io.verbatim.uverbs.driver.NumberTable;

/** One open context: its commands and its register page. */
final class Context implements ContextModel, RegisterSink {
    private final AdapterContext context;
    private final NumberTable<AdapterQueuePair> queuePairs = new NumberTable<>();
    private final NumberTable<AdapterCompletionQueue> completionQueues = new NumberTable<>();

    Context(AdapterContext context) {
        this.context = context;
    }

    @Override
    public CompletionQueueModel createCompletionQueue(AdapterCompletionQueue queue, int entries, VendorData data) {
        Ring ring = pin("the completion ring", data.request().get(JAVA_LONG, 0), entries, Cqe.BYTES);
        data.reply().set(JAVA_INT, 0, queue.number());
        completionQueues.put(queue.number(), queue);
        return new CompletionRing(ring, () -> completionQueues.remove(queue.number()));
    }

    @Override
    public QueuePairModel createQueuePair(AdapterQueuePair queuePair, VendorData data) {
        QueueSizes sizes = queuePair.requestedSizes();
        Ring sends =
                pin("the send ring", data.request().get(JAVA_LONG, Abi.QP_SEND_RING), sizes.sendDepth(), Wqe.BYTES);
        Ring receives = pin("the receive ring", data.request().get(JAVA_LONG, Abi.QP_RECEIVE_RING),
                sizes.receiveDepth(), Wqe.BYTES);
        queuePairs.put(queuePair.number(), queuePair);
        return new WorkRings(queuePair, sends, receives, () -> queuePairs.remove(queuePair.number()));
    }

    @Override
    public RegisterSink mapRegisters(long offset, long length) {
        if (offset != 0 || length != Abi.REGISTER_PAGE_BYTES) {
            throw context.refusal(Errno.EINVAL, "map registers", "there is one page, at offset 0");
        }
        return this;
    }

    @Override
    public void store32(long offset, int number) {
        AdapterQueuePair queuePair = queuePairs.get(number);
        if (offset != Abi.SEND_DOORBELL && offset != Abi.RECEIVE_DOORBELL) {
            throw new DeviceFault("No 32-bit register lies at offset " + offset);
        }
        // A doorbell may still be on its way when its queue is destroyed.
        if (queuePair != null && offset == Abi.SEND_DOORBELL) {
            queuePair.ringSend();
        } else if (queuePair != null) {
            queuePair.ringReceive();
        }
    }

    @Override
    public void store64(long offset, long value) {
        if (offset != Abi.ARM_DOORBELL) {
            throw new DeviceFault("No 64-bit register lies at offset " + offset);
        }
        AdapterCompletionQueue queue = completionQueues.get((int) (value & Abi.ARM_NUMBER_MASK));
        if (queue != null) {
            queue.arm((value & Abi.ARM_SOLICITED_ONLY) != 0, (int) (value >>> Integer.SIZE), Integer.SIZE);
        }
    }

    private Ring pin(String what, long address, int slots, int slotBytes) {
        if (Integer.bitCount(slots) != 1) {
            throw context.refusal(Errno.EINVAL, "use " + what, "its " + slots + " slots are not a power of two");
        }
        return new Ring(context.pin(what, address, Ring.bytes(slots, slotBytes)), slots, slotBytes);
    }
}
