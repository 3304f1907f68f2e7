package io.verbatim.mlx4.model;

import io.verbatim.mlx4.abi.AdapterLimits;
import io.verbatim.mlx4.abi.ContextAbi;
import io.verbatim.mlx4.abi.QueueAbi;
import io.verbatim.mlx4.layout.Cqe;
import io.verbatim.mlx4.layout.Doorbells;
import io.verbatim.softnic.common.LinkedScatterLists;
import io.verbatim.softnic.model.AdapterCompletionQueue;
import io.verbatim.softnic.model.AdapterQueuePair;
import io.verbatim.softnic.model.AdapterSharedReceiveQueue;
import io.verbatim.softnic.model.CompletionQueueModel;
import io.verbatim.softnic.model.ContextModel;
import io.verbatim.softnic.model.IdPool;
import io.verbatim.softnic.model.QueuePairModel;
import io.verbatim.softnic.model.SharedReceiveQueueModel;
import io.verbatim.uverbs.RegisterSink;
import io.verbatim.uverbs.VendorData;
import io.verbatim.uverbs.driver.Sizes;
import io.verbatim.uverbs.layout.ReceiveCounter;
import io.verbatim.uverbs.layout.SharedReceiveLink;
import java.lang.foreign.MemorySegment;

/** What Linux's mlx4_ib does for one context, which has one doorbell page and the BlueFlame page that goes with it. */
final class KernelContext implements ContextModel {
    private final Host host;
    private final IdPool uarPages;
    private final int uarPage;

    KernelContext(Host host, IdPool uarPages, VendorData data) {
        this.host = host;
        this.uarPages = uarPages;
        Variant variant = host.variant();
        int version = variant.abiVersion();
        command("open a context", data).requireSizes(0, ContextAbi.replySize(version));
        uarPage = uarPages.take();
        if (version == ContextAbi.VERSION) {
            ContextAbi.CAPABILITIES.set(data.reply(), variant.capabilities());
            ContextAbi.CQE_SIZE.set(data.reply(), variant.cqeSize());
        }
        MemorySegment common = ContextAbi.commonPart(data.reply(), version);
        ContextAbi.QUEUE_PAIR_TABLE_SIZE.set(common, AdapterLimits.QUEUE_PAIRS);
        if (variant.writeCombining()) {
            ContextAbi.REGISTER_SIZE.set(common, BlueFlamePage.REGISTER_SIZE);
            ContextAbi.REGISTERS_PER_PAGE.set(common, Command.PAGE_SIZE / BlueFlamePage.REGISTER_SIZE);
        }
    }

    @Override
    public RegisterSink mapRegisters(long offset, long length) {
        Command command = command("map registers at offset %#x".formatted(offset), VendorData.NONE);
        command.require(length == Command.PAGE_SIZE, "a mapping is exactly one page");
        if (offset == (long) ContextAbi.DOORBELL_PAGE * Command.PAGE_SIZE) {
            return new DoorbellPage(host);
        }
        command.require(offset == (long) ContextAbi.BLUE_FLAME_PAGE * Command.PAGE_SIZE, "no registers lie there");
        command.require(host.variant().writeCombining(), "the adapter has no BlueFlame");
        return new BlueFlamePage(host);
    }

    @Override
    public void allocateDomain(int number, VendorData data) {
        command("allocate a protection domain", data).requireSizes(0, ContextAbi.DOMAIN_NUMBER.end());
        ContextAbi.DOMAIN_NUMBER.set(data.reply(), number);
    }

    @Override
    public CompletionQueueModel createCompletionQueue(AdapterCompletionQueue queue, int entries, VendorData data) {
        Command command = command("create a completion queue", data).requireSizes(QueueAbi.REQUEST_SIZE,
                QueueAbi.NUMBER.end());
        command.require(entries >= 1, "it needs at least one entry");
        MemorySegment ring = command.pinBuffer((long) Sizes.powerOfTwo(entries + 1) * host.variant().cqeSize());
        MemorySegment record = command.pinRecord(Doorbells.COMPLETION_RECORD_SIZE);
        ring.fill(Cqe.UNWRITTEN);
        QueueAbi.NUMBER.set(data.reply(), queue.number());
        CompletionRing model = new CompletionRing(host, queue, ring, record);
        host.completionRings().put(queue.number(), model);
        return model;
    }

    @Override
    public QueuePairModel createQueuePair(AdapterQueuePair queuePair, VendorData data) {
        KernelQueuePair model = new KernelQueuePair(host, queuePair,
                command("create a queue pair", data).requireSizes(QueueAbi.QUEUE_PAIR_REQUEST_SIZE, 0));
        host.queuePairs().put(queuePair.number(), model);
        return model;
    }

    @Override
    public SharedReceiveQueueModel createSharedReceiveQueue(AdapterSharedReceiveQueue queue, int depth, int buffers,
            VendorData data) {
        Command command = command("create a shared receive queue", data).requireSizes(QueueAbi.REQUEST_SIZE,
                QueueAbi.NUMBER.end());
        MemorySegment buffer = command
                .pinBuffer((long) Sizes.powerOfTwo(depth + 1) * SharedReceiveLink.stride(buffers));
        MemorySegment record = command.pinRecord(ReceiveCounter.SIZE);
        QueueAbi.NUMBER.set(data.reply(), queue.number());
        return new LinkedScatterLists(buffer, record, buffers);
    }

    @Override
    public void close() {
        uarPages.release(uarPage);
    }

    private Command command(String action, VendorData data) {
        return new Command(host.context(), action, data);
    }
}
