package io.verbatim.mlx5.driver;

import io.verbatim.CompletionStatus;
import io.verbatim.mlx5.abi.SharedReceiveQueueAbi;
import io.verbatim.mlx5.layout.Wqe;
import io.verbatim.spi.BufferList;
import io.verbatim.uverbs.VendorData;
import io.verbatim.uverbs.driver.DeviceOrder;
import io.verbatim.uverbs.driver.SharedReceiveQueueCreation;
import io.verbatim.uverbs.driver.Sizes;
import io.verbatim.uverbs.driver.UverbsDomain;
import io.verbatim.uverbs.driver.UverbsSharedReceiveQueue;
import io.verbatim.uverbs.driver.WqeTrace;
import io.verbatim.uverbs.layout.ReceiveCounter;
import io.verbatim.uverbs.layout.ScatterList;
import io.verbatim.uverbs.layout.SharedReceiveLink;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicIntegerArray;
import org.jspecify.annotations.Nullable;

/**
 * A shared receive queue: slots that the adapter follows as a linked list. The poster fills the slot at the head. The
 * tail is never filled, since the adapter may read a slot's link as soon as the slot is posted.
 *
 * <p>Pollers of any number of completion queues only mark a slot as retired. The poster alone links such slots back in,
 * so the two sides share no lock.
 */
final class Mlx5SharedReceiveQueue extends UverbsSharedReceiveQueue implements ScatterSlots {
    private static final int IN_USE = 0;
    private static final int RETIRED = 1;

    private final MemorySegment buffer;
    private final MemorySegment record;
    private final UverbsDomain domain;
    private final @Nullable WqeTrace trace;
    private final int number;
    private final int stride;
    private final int[] tickets;
    private final AtomicIntegerArray states;
    private int head;
    private int tail;
    private int posted;

    Mlx5SharedReceiveQueue(Mlx5Device device, SharedReceiveQueueCreation creation) {
        super(creation);
        domain = creation.domain();
        trace = device.trace();
        stride = SharedReceiveLink.stride(creation.setup().buffers());
        int slots = Sizes.powerOfTwo(creation.setup().depth() + 1);
        // The stock driver adds as many spare slots again, for page faults. They stay unused here, but with them the
        // kernel and the adapter get exactly the queue that they get from it.
        int withSpares = 2 * creation.setup().depth() + 1;
        int allSlots = withSpares <= device.limits().sharedReceives() ? Sizes.powerOfTwo(withSpares) : slots;
        buffer = creation.resources().allocateDma((long) allSlots * stride).asSlice(0, (long) allSlots * stride);
        record = creation.resources().allocateDoorbellRecord();
        tickets = new int[slots];
        states = new AtomicIntegerArray(slots);
        tail = slots - 1;
        linkInOrder(0, tail);
        linkInOrder(slots, allSlots - 1);

        VendorData data = VendorData.of(SharedReceiveQueueAbi.REQUEST_SIZE, SharedReceiveQueueAbi.REPLY_SIZE);
        SharedReceiveQueueAbi.BUFFER.set(data.request(), buffer.address());
        SharedReceiveQueueAbi.DOORBELL_RECORD.set(data.request(), record.address());
        creation.create(allSlots - 1, buffersPerSlot(), data);
        number = SharedReceiveQueueAbi.NUMBER.get(data.reply());
    }

    UverbsDomain domain() {
        return domain;
    }

    @Override
    public void postReceive(BufferList[] requests, int[] requestTickets, int count) {
        for (int i = 0; i < count; i++) {
            if (head == tail) {
                relinkRetiredSlots();
            }
            long at = offset(head);
            tickets[head] = requestTickets[i];
            ScatterList.encode(buffer, at + SharedReceiveLink.SIZE, at + stride, requests[i]);
            if (trace != null) {
                trace(trace, i == count - 1 ? count : 0);
            }
            head = SharedReceiveLink.next(buffer, at);
        }
        posted += count;
        // Else the adapter could follow an old link, or scatter to an earlier receive's buffers.
        DeviceOrder.beforeDoorbell();
        ReceiveCounter.set(record, posted);
    }

    @Override
    public CompletionStatus scatter(int index, Payload payload) {
        return payload.scatter(buffer, offset(index) + SharedReceiveLink.SIZE, offset(index) + stride);
    }

    @Override
    public int retire(int index) {
        int slot = slot(index);
        int ticket = tickets[slot];
        states.setRelease(slot, RETIRED);
        return ticket;
    }

    /**
     * Extends the list by the slot after the tail if that is retired, or else by the next whole run of retired slots,
     * so that the adapter mostly reads neighbours. The core lets no receive in unless there is such a slot.
     */
    private void relinkRetiredSlots() {
        int first = slot(tail + 1);
        int last = first;
        if (!isRetired(first)) {
            first = nextRetired();
            last = first;
            while (last + 1 < tickets.length && isRetired(last + 1)) {
                last++;
            }
        }
        for (int slot = first; slot <= last; slot++) {
            states.setPlain(slot, IN_USE);
        }
        SharedReceiveLink.setNext(buffer, offset(tail), first);
        linkInOrder(first, last);
        tail = last;
    }

    private int nextRetired() {
        for (int distance = 1; distance < tickets.length; distance++) {
            if (isRetired(slot(tail + distance))) {
                return slot(tail + distance);
            }
        }
        throw new IllegalStateException("A receive was posted to a full shared receive queue");
    }

    private boolean isRetired(int slot) {
        return states.getAcquire(slot) == RETIRED;
    }

    private void linkInOrder(int first, int last) {
        for (int slot = first; slot < last; slot++) {
            SharedReceiveLink.setNext(buffer, (long) slot * stride, slot + 1);
        }
    }

    private int slot(int index) {
        return index & (tickets.length - 1);
    }

    private long offset(int index) {
        return (long) slot(index) * stride;
    }

    private int buffersPerSlot() {
        return (stride - SharedReceiveLink.SIZE) / ScatterList.ENTRY_SIZE;
    }

    /** @param batch the size of the batch that the receive at the head ends, or 0 */
    private void trace(WqeTrace log, int batch) {
        log.sharedReceive(number, head, "next=%d %s".formatted(SharedReceiveLink.next(buffer, offset(head)),
                ScatterList.describe(buffer, offset(head) + SharedReceiveLink.SIZE, offset(head) + stride)));
        if (batch > 0) {
            log.doorbell("srq %#x".formatted(number), "receivesPosted=" + ((posted + batch) & Wqe.COUNTER_MASK));
        }
    }
}
