package io.verbatim.hns.model;

import static io.verbatim.uverbs.layout.LittleEndian.LE32;

import io.verbatim.hns.abi.ContextAbi;
import io.verbatim.hns.abi.QueueAbi;
import io.verbatim.hns.layout.Cqe;
import io.verbatim.hns.layout.Sge;
import io.verbatim.softnic.model.DeviceFault;
import io.verbatim.softnic.model.ReceiveDescriptor;
import io.verbatim.softnic.model.SharedReceiveQueueModel;
import io.verbatim.uverbs.VendorData;
import java.lang.foreign.MemorySegment;

/** A shared receive queue: WQEs in any order, and a ring of their slot numbers in the order of posting. */
final class SharedRing implements SharedReceiveQueueModel {
    final ReceiveCount counter;
    private final Host host;
    private final int number;
    private final ReceiveWqes wqes;
    private final MemorySegment order;

    SharedRing(Host host, Command command, int number, int slots, int entries, VendorData data) {
        this.host = host;
        this.number = number;
        MemorySegment request = data.request();
        int stride = entries * Sge.SIZE;
        wqes = new ReceiveWqes(
                command.pinRing("the shared WQEs", QueueAbi.BUFFER.getLong(request), (long) slots * stride),
                slots, stride, host.variant.isHip08());
        order = command.pinRing("the index ring", QueueAbi.SRQ_INDEXES.getLong(request), (long) slots * Integer.BYTES);
        boolean recorded = host.variant.records() == Variant.Records.ALL
                && (QueueAbi.SRQ_WANTED_FLAGS.get(request) & QueueAbi.USES_RECORD) != 0;
        counter = new ReceiveCount(
                recorded ? command.pinRecord("the shared queue's record", QueueAbi.RECORD.getLong(request)) : null,
                slots);
        QueueAbi.SRQ_NUMBER.set(data.reply(), number);
        QueueAbi.SRQ_FLAGS.set(data.reply(), recorded ? QueueAbi.USES_RECORD : 0);
    }

    @Override
    public int depth() {
        return wqes.slots();
    }

    @Override
    public int buffers() {
        return wqes.stride() / Sge.SIZE;
    }

    @Override
    public int available() {
        return counter.waiting();
    }

    @Override
    public boolean fetchReceive(ReceiveDescriptor receive) {
        if (counter.waiting() == 0) {
            return false;
        }
        int slot = order.get(LE32, (long) (counter.take() & (depth() - 1)) * Integer.BYTES);
        if (Integer.compareUnsigned(slot, depth()) >= 0) {
            throw new DeviceFault(
                    "The index ring of shared queue %#x names slot %d of %d".formatted(number, slot, depth()));
        }
        wqes.decode(slot, receive);
        if (host.has(ContextAbi.CQE_INLINE)) {
            receive.captureUpTo(Cqe.PAYLOAD_SIZE);
        }
        return true;
    }

    @Override
    public void close() {
        host.sharedRings.remove(number);
    }
}
