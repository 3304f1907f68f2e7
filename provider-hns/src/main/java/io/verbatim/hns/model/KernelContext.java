package io.verbatim.hns.model;

import static io.verbatim.uverbs.layout.BigEndian.BE64;

import io.verbatim.AddressVector;
import io.verbatim.hns.abi.ContextAbi;
import io.verbatim.hns.abi.QueueAbi;
import io.verbatim.hns.abi.QueuePairBuffer;
import io.verbatim.hns.layout.Cqe;
import io.verbatim.hns.layout.Doorbell;
import io.verbatim.softnic.model.AdapterCompletionQueue;
import io.verbatim.softnic.model.AdapterQueuePair;
import io.verbatim.softnic.model.AdapterSharedReceiveQueue;
import io.verbatim.softnic.model.CompletionQueueModel;
import io.verbatim.softnic.model.ContextModel;
import io.verbatim.softnic.model.IdPool;
import io.verbatim.softnic.model.QueuePairModel;
import io.verbatim.softnic.model.SharedReceiveQueueModel;
import io.verbatim.spi.linux.Errno;
import io.verbatim.uverbs.RegisterSink;
import io.verbatim.uverbs.VendorData;
import io.verbatim.uverbs.driver.Sizes;
import java.lang.foreign.MemorySegment;

/** What Linux's hns_roce does for one context. Like it, this takes structs of any length. */
final class KernelContext implements ContextModel {
    private static final int SHARED_QUEUE_TABLE_SIZE = 1 << 20;

    private final Host host;
    private final IdPool uars;
    private final int uar;

    KernelContext(Host host, IdPool uars, VendorData data) {
        this.host = host;
        this.uars = uars;
        uar = uars.take();
        ContextAbi.QUEUE_PAIR_TABLE_SIZE.set(data.reply(), host.variant.queuePairs());
        ContextAbi.SHARED_QUEUE_TABLE_SIZE.set(data.reply(), SHARED_QUEUE_TABLE_SIZE);
        ContextAbi.CQE_SIZE.set(data.reply(), host.variant.isHip08() ? Cqe.SIZE : Cqe.LARGE_SIZE);
        ContextAbi.GRANTED.set(data.reply(), host.granted);
        ContextAbi.MAX_INLINE.set(data.reply(), host.has(ContextAbi.EXTENDED_INLINE) ? host.variant.inlineBytes() : 0);
    }

    @Override
    public RegisterSink mapRegisters(long offset, long length) {
        String action = "map registers at offset %#x".formatted(offset);
        if (offset == ContextAbi.DOORBELL_PAGE) {
            host.require(length == QueuePairBuffer.PAGE_SIZE, action, "the doorbell's mapping is exactly one page");
            return new DoorbellPage(host);
        }
        KernelQueuePair owner = host.queuePairs.get((int) (offset / QueueAbi.DIRECT_PAGE_SIZE));
        if (owner == null || !host.variant.directWqe() || offset != owner.directPageOffset()) {
            throw host.context.refusal(Errno.EINVAL, action, "no registers lie there");
        }
        host.require(length == QueueAbi.DIRECT_PAGE_SIZE, action, "a direct WQE mapping is exactly 64 KiB");
        return new DirectPage(owner);
    }

    @Override
    public void allocateDomain(int number, VendorData data) {
        ContextAbi.DOMAIN_NUMBER.set(data.reply(), number);
    }

    @Override
    public void createAddressHandle(AddressVector path, long mac, VendorData data) {
        String action = "create an address handle";
        if (host.variant.isHip08()) {
            throw host.context.refusal(Errno.EOPNOTSUPP, action, "on HIP08 only the kernel sends datagrams");
        }
        host.require(path.serviceLevel() <= Doorbell.MAX_SERVICE_LEVEL, action, "its service level is above 7");
        if (ContextAbi.ADDRESS_PRIORITY_MODE.isIn(data.reply())) {
            data.reply().set(BE64, ContextAbi.MAC.offset(), mac << Short.SIZE);
            ContextAbi.ADDRESS_PRIORITY.set(data.reply(), path.serviceLevel());
        }
    }

    @Override
    public CompletionQueueModel createCompletionQueue(AdapterCompletionQueue queue, int entries, VendorData data) {
        String action = "create a completion queue";
        MemorySegment request = data.request();
        int entrySize = QueueAbi.CQ_ENTRY_SIZE.isIn(request) ? QueueAbi.CQ_ENTRY_SIZE.get(request) : Cqe.SIZE;
        host.require(entries >= 1, action, "it needs at least one entry");
        host.require(entrySize == Cqe.SIZE || entrySize == Cqe.LARGE_SIZE, action, "an entry has 32 or 64 bytes");
        int slots = QueuePairBuffer.slotsFor(entries);
        MemorySegment ring = host.pinRing("the completion ring", QueueAbi.BUFFER.getLong(request),
                (long) slots * entrySize);
        MemorySegment record = host.variant.records() == Variant.Records.ALL && QueueAbi.CQ_FLAGS.isIn(data.reply())
                ? host.pinRecord("the completion ring's record", QueueAbi.RECORD.getLong(request))
                : null;
        QueueAbi.CQ_NUMBER.set(data.reply(), queue.number());
        QueueAbi.CQ_FLAGS.set(data.reply(), record == null ? 0 : QueueAbi.USES_RECORD);
        CompletionRing model = new CompletionRing(host, queue, ring, entrySize, slots, record);
        host.completionRings.put(queue.number(), model);
        return model;
    }

    @Override
    public QueuePairModel createQueuePair(AdapterQueuePair queuePair, VendorData data) {
        KernelQueuePair model = new KernelQueuePair(host, queuePair, data);
        host.queuePairs.put(queuePair.number(), model);
        return model;
    }

    @Override
    public int sharedReceivePadding() {
        return host.variant.receiveEntries() - Variant.BUFFERS;
    }

    @Override
    public SharedReceiveQueueModel createSharedReceiveQueue(AdapterSharedReceiveQueue queue, int depth, int buffers,
            VendorData data) {
        host.require(buffers >= 1, "create a shared receive queue", "a receive needs at least one buffer");
        SharedRing model = new SharedRing(host, queue.number(), Sizes.powerOfTwo(depth), Sizes.powerOfTwo(buffers),
                data);
        host.sharedRings.put(queue.number(), model);
        return model;
    }

    @Override
    public void close() {
        uars.release(uar);
    }
}
