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
        Command command = host.command("map registers at offset %#x".formatted(offset));
        if (offset == ContextAbi.DOORBELL_PAGE) {
            command.require(length == QueuePairBuffer.PAGE_SIZE, "the doorbell's mapping is exactly one page");
            return new DoorbellPage(host);
        }
        KernelQueuePair owner = host.queuePairs.get((int) (offset / QueueAbi.DIRECT_PAGE_SIZE));
        if (owner == null || !host.variant.directWqe() || offset != owner.directPageOffset()) {
            throw command.refusal(Errno.EINVAL, "no registers lie there");
        }
        command.require(length == QueueAbi.DIRECT_PAGE_SIZE, "a direct WQE mapping is exactly 64 KiB");
        return new DirectPage(owner);
    }

    @Override
    public void allocateDomain(int number, VendorData data) {
        ContextAbi.DOMAIN_NUMBER.set(data.reply(), number);
    }

    @Override
    public void createAddressHandle(AddressVector path, long mac, VendorData data) {
        Command command = host.command("create an address handle");
        if (host.variant.isHip08()) {
            throw command.refusal(Errno.EOPNOTSUPP, "on HIP08 only the kernel sends datagrams");
        }
        command.require(path.serviceLevel() <= Doorbell.MAX_SERVICE_LEVEL, "its service level is above 7");
        if (ContextAbi.ADDRESS_PRIORITY_MODE.isIn(data.reply())) {
            data.reply().set(BE64, ContextAbi.MAC.offset(), mac << Short.SIZE);
            ContextAbi.ADDRESS_PRIORITY.set(data.reply(), path.serviceLevel());
        }
    }

    @Override
    public CompletionQueueModel createCompletionQueue(AdapterCompletionQueue queue, int entries, VendorData data) {
        Command command = host.command("create a completion queue");
        MemorySegment request = data.request();
        int entrySize = QueueAbi.CQ_ENTRY_SIZE.isIn(request) ? QueueAbi.CQ_ENTRY_SIZE.get(request) : Cqe.SIZE;
        command.require(entries >= 1, "it needs at least one entry");
        command.require(entrySize == Cqe.SIZE || entrySize == Cqe.LARGE_SIZE, "an entry has 32 or 64 bytes");
        int slots = QueuePairBuffer.slotsFor(entries);
        MemorySegment ring = command.pinRing("the completion ring", QueueAbi.BUFFER.getLong(request),
                (long) slots * entrySize);
        MemorySegment record = host.variant.records() == Variant.Records.ALL && QueueAbi.CQ_FLAGS.isIn(data.reply())
                ? command.pinRecord("the completion ring's record", QueueAbi.RECORD.getLong(request))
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
        Command command = host.command("create a shared receive queue");
        command.require(buffers >= 1, "a receive needs at least one buffer");
        SharedRing model =
                new SharedRing(host, command, queue.number(), Sizes.powerOfTwo(depth), Sizes.powerOfTwo(buffers),
                        data);
        host.sharedRings.put(queue.number(), model);
        return model;
    }

    @Override
    public void close() {
        uars.release(uar);
    }
}
