package com.example.acme.driver;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import com.example.acme.AcmeVerbs;
import com.example.acme.layout.Abi;
import com.example.acme.layout.Ring;
import com.example.acme.layout.Wqe;
import io.verbatim.spi.BufferList;
import io.verbatim.spi.QueuePairSetup;
import io.verbatim.spi.QueueSizes;
import io.verbatim.spi.SendWork;
import io.verbatim.spi.VendorVerb;
import io.verbatim.uverbs.VendorData;
import io.verbatim.uverbs.driver.DeviceOrder;
import io.verbatim.uverbs.driver.QueuePairCreation;
import io.verbatim.uverbs.driver.Sizes;
import io.verbatim.uverbs.driver.UverbsQueuePair;
import java.lang.foreign.MemorySegment;
import java.util.Optional;

/** A queue pair. The core has checked each request and found room for it, so this only encodes. */
final class AcmeQueuePair extends UverbsQueuePair {
    private enum Verb implements VendorVerb {
        MARKER
    }

    private final AcmeDevice device;
    private final QueuePairSetup setup;
    private final Ring sends;
    private final Ring receives;
    private final int number;

    AcmeQueuePair(AcmeDevice device, QueuePairCreation creation) {
        super(creation);
        this.device = device;
        setup = creation.setup();
        sends = allocateRing(creation, setup.sizes().sendDepth());
        receives = allocateRing(creation, setup.sizes().receiveDepth());
        VendorData data = VendorData.of(Abi.QP_REQUEST_BYTES, 0);
        data.request().set(JAVA_LONG, Abi.QP_SEND_RING, sends.memory().address());
        data.request().set(JAVA_LONG, Abi.QP_RECEIVE_RING, receives.memory().address());
        creation.create(granted(), data);
        number = number();
        device.owners.put(number, setup.owner());
        creation.resources().onRelease(() -> device.owners.remove(number));
    }

    @Override
    public QueueSizes granted() {
        return QueueSizes.ofDepths(sends.slots(), receives.slots()).withBuffers(Wqe.MAX_BUFFERS, Wqe.MAX_BUFFERS);
    }

    @Override
    public boolean postSend(SendWork[] requests, int count, int firstTicket) {
        MemorySegment memory = sends.memory();
        for (int i = 0; i < count; i++) {
            SendWork request = requests[i];
            long at = sends.slot(firstTicket + i);
            // Every field is written, since the slot still holds a request of the last lap.
            memory.set(JAVA_INT, at + Wqe.OPCODE, Wqe.OPERATIONS.indexOf(request.operation()));
            memory.set(JAVA_INT, at + Wqe.FLAGS, (request.signaled() || setup.signalAll() ? Wqe.SIGNALED : 0)
                    | (request.solicited() ? Wqe.SOLICITED : 0) | (request.fenced() ? Wqe.FENCED : 0));
            memory.set(JAVA_INT, at + Wqe.IMMEDIATE, request.immediate());
            memory.set(JAVA_LONG, at + Wqe.REMOTE_ADDRESS, request.remoteAddress());
            memory.set(JAVA_INT, at + Wqe.REMOTE_KEY, request.remoteKey());
            encodeBuffers(memory, at, request);
        }
        publish(sends, firstTicket + count, Abi.SEND_DOORBELL);
        return true;
    }

    @Override
    public void postReceive(BufferList[] requests, int count, int firstTicket) {
        for (int i = 0; i < count; i++) {
            encodeBuffers(receives.memory(), receives.slot(firstTicket + i), requests[i]);
        }
        publish(receives, firstTicket + count, Abi.RECEIVE_DOORBELL);
    }

    @Override
    public boolean accepts(VendorVerb verb) {
        return verb instanceof Verb;
    }

    @Override
    public <T> Optional<T> extension(Class<T> type) {
        AcmeVerbs verbs = () -> Verb.MARKER;
        return Optional.of(verbs).filter(type::isInstance).map(type::cast);
    }

    @Override
    protected void discardCompletions() {
        ((AcmeCompletionQueue) setup.sendCompletions()).discard(number);
        ((AcmeCompletionQueue) setup.receiveCompletions()).discard(number);
    }

    @Override
    protected void rewind() {
        sends.producer(0);
        receives.producer(0);
    }

    private void publish(Ring ring, int producer, int doorbell) {
        ring.producer(producer);
        // Else the device could answer the doorbell by reading the old index, and miss these requests.
        DeviceOrder.beforeDoorbell();
        device.registers.store32LittleEndian(doorbell, number);
    }

    private static void encodeBuffers(MemorySegment memory, long at, BufferList request) {
        memory.set(JAVA_INT, at + Wqe.COUNT, request.bufferCount());
        for (int i = 0; i < request.bufferCount(); i++) {
            long buffer = at + Wqe.BUFFERS + (long) i * Wqe.BUFFER_BYTES;
            memory.set(JAVA_LONG, buffer + Wqe.BUFFER_ADDRESS, request.address(i));
            memory.set(JAVA_INT, buffer + Wqe.BUFFER_LENGTH, request.length(i));
            memory.set(JAVA_INT, buffer + Wqe.BUFFER_KEY, request.key(i));
        }
    }

    private static Ring allocateRing(QueuePairCreation creation, int depth) {
        int slots = Sizes.powerOfTwo(depth);
        return new Ring(creation.resources().allocateDma(Ring.bytes(slots, Wqe.BYTES)), slots, Wqe.BYTES);
    }
}
