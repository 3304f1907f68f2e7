package com.example.acme.driver;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import com.example.acme.layout.Abi;
import com.example.acme.layout.Cqe;
import com.example.acme.layout.Ring;
import com.example.acme.layout.Wqe;
import io.verbatim.CompletionStatus;
import io.verbatim.Operation;
import io.verbatim.spi.CompletionSink;
import io.verbatim.spi.QueuePairOwner;
import io.verbatim.uverbs.VendorData;
import io.verbatim.uverbs.driver.CompletionQueueCreation;
import io.verbatim.uverbs.driver.DeviceOrder;
import io.verbatim.uverbs.driver.Sizes;
import io.verbatim.uverbs.driver.UverbsCompletionQueue;
import java.lang.foreign.MemorySegment;
import java.util.Objects;

/** A completion queue: the device produces, and the driver consumes. */
final class AcmeCompletionQueue extends UverbsCompletionQueue {
    private final AcmeDevice device;
    private final Ring ring;
    private final int number;

    AcmeCompletionQueue(AcmeDevice device, CompletionQueueCreation creation) {
        super(creation);
        this.device = device;
        int slots = Sizes.powerOfTwo(creation.setup().capacity());
        ring = new Ring(creation.resources().allocateDma(Ring.bytes(slots, Cqe.BYTES)), slots, Cqe.BYTES);
        VendorData data = VendorData.of(Abi.CQ_REQUEST_BYTES, Abi.CQ_REPLY_BYTES);
        data.request().set(JAVA_LONG, 0, ring.memory().address());
        creation.create(slots, data);
        number = data.reply().get(JAVA_INT, 0);
    }

    @Override
    public int capacity() {
        return ring.slots();
    }

    @Override
    public int poll(CompletionSink sink, int limit) {
        int first = ring.consumer();
        int count = Math.min(limit, ring.producer() - first);
        for (int i = 0; i < count; i++) {
            decode(ring.slot(first + i), sink);
        }
        ring.consumer(first + count);
        return count;
    }

    @Override
    public void arm(boolean solicitedOnly) {
        DeviceOrder.beforeDoorbell();
        device.registers.store64LittleEndian(Abi.ARM_DOORBELL,
                (long) ring.consumer() << Integer.SIZE | (solicitedOnly ? Abi.ARM_SOLICITED_ONLY : 0) | number);
    }

    /** Removes one queue pair's entries, moving the older ones of others up behind the newest. */
    void discard(int queuePair) {
        int oldest = ring.consumer();
        int removed = 0;
        for (int index = ring.producer() - 1; index - oldest >= 0; index--) {
            if (field(ring.slot(index), Cqe.QUEUE_PAIR) == queuePair) {
                removed++;
            } else if (removed > 0) {
                MemorySegment.copy(ring.memory(), ring.slot(index), ring.memory(), ring.slot(index + removed),
                        Cqe.BYTES);
            }
        }
        ring.consumer(oldest + removed);
    }

    private void decode(long at, CompletionSink sink) {
        QueuePairOwner owner = Objects.requireNonNull(device.owners.get(field(at, Cqe.QUEUE_PAIR)));
        // Ring indexes count requests from 0, as tickets do, so the driver keeps no table of them.
        int ticket = field(at, Cqe.INDEX);
        boolean receive = field(at, Cqe.IS_RECEIVE) != 0;
        CompletionStatus status = CompletionStatus.ofCode(field(at, Cqe.STATUS));
        if (status != CompletionStatus.SUCCESS) {
            sink.failed(owner, receive, ticket, status, 0);
            return;
        }
        Operation operation = Wqe.OPERATIONS.get(field(at, Cqe.OPCODE));
        if (receive) {
            sink.received(owner, ticket, operation, field(at, Cqe.LENGTH),
                    operation.hasImmediate() ? field(at, Cqe.IMMEDIATE) : 0);
        } else {
            sink.sent(owner, ticket, operation, operation == Operation.READ ? field(at, Cqe.LENGTH) : 0);
        }
    }

    private int field(long at, int offset) {
        return ring.memory().get(JAVA_INT, at + offset);
    }
}
