package io.verbatim.qed.driver;

import io.verbatim.qed.abi.SharedReceiveQueueAbi;
import io.verbatim.qed.layout.Chain;
import io.verbatim.qed.layout.Decoded;
import io.verbatim.qed.layout.ReceiveWqe;
import io.verbatim.spi.BufferList;
import io.verbatim.uverbs.VendorData;
import io.verbatim.uverbs.driver.DeviceOrder;
import io.verbatim.uverbs.driver.SharedReceiveQueueCreation;
import io.verbatim.uverbs.driver.UverbsSharedReceiveQueue;
import io.verbatim.uverbs.driver.WqeTrace;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A shared receive ring. The device takes its WQEs in order, and each carries its ticket to its completion. */
final class QedSharedReceiveQueue extends UverbsSharedReceiveQueue {
    private final Chain chain;
    private final MemorySegment producers;
    private final int number;
    private final @Nullable WqeTrace trace;
    private int position;
    private int elementsPosted;
    private int wqesPosted;

    QedSharedReceiveQueue(QedDevice device, SharedReceiveQueueCreation creation) {
        super(creation);
        long bytes = RingSizes.sharedBytes(creation.setup().depth(), device.pageSize());
        chain = new Chain(creation.resources().allocateDma(bytes).asSlice(0, bytes));
        // The kernel gives the firmware the address of the page, not of the pair within it.
        producers = creation.resources().allocateDma(ReceiveWqe.PRODUCERS_SIZE);
        VendorData data = VendorData.of(SharedReceiveQueueAbi.REQUEST_SIZE, SharedReceiveQueueAbi.REPLY_SIZE);
        SharedReceiveQueueAbi.PRODUCERS.set(data.request(), producers.address());
        SharedReceiveQueueAbi.RING.set(data.request(), chain.memory().address());
        SharedReceiveQueueAbi.RING_BYTES.set(data.request(), bytes);
        // The kernel uses the depth only to refuse a limit that is not below it, and verbs allows one that equals it.
        creation.create(creation.setup().depth() + 1, creation.setup().buffers(), data);
        number = SharedReceiveQueueAbi.NUMBER.get(data.reply());
        trace = device.trace();
    }

    @Override
    public void postReceive(BufferList[] requests, int[] tickets, int count) {
        for (int i = 0; i < count; i++) {
            encode(requests[i], tickets[i]);
        }
        wqesPosted += count;
        DeviceOrder.beforeDoorbell(); // Else the device could take a WQE that is not yet written.
        ReceiveWqe.setProducers(producers, elementsPosted, wqesPosted);
        if (trace != null) {
            trace.doorbell("srq 0x%x".formatted(number), "elements=" + elementsPosted + " wqes=" + wqesPosted);
        }
    }

    private void encode(BufferList request, int ticket) {
        MemorySegment ring = chain.memory();
        int header = position;
        int count = request.bufferCount();
        ReceiveWqe.setHeader(ring, header, ticket, count);
        int at = chain.next(header);
        for (int i = 0; i < count; i++, at = chain.next(at)) {
            ReceiveWqe.setShared(ring, at, request.address(i), request.length(i), request.key(i));
        }
        position = at;
        elementsPosted += 1 + count;
        if (trace != null) {
            trace.sharedReceive(number, header / Chain.ELEMENT, Decoded.sharedReceive(chain, header));
        }
    }
}
