package io.verbatim.mlx4.driver;

import io.verbatim.mlx4.layout.ControlSegment;
import io.verbatim.mlx4.layout.Stamp;
import io.verbatim.mlx4.layout.Wqe;
import io.verbatim.spi.QueuePairSetup;
import io.verbatim.spi.SendWork;
import java.lang.foreign.MemorySegment;

/**
 * A send ring with one slot for each request, so a request's ticket is also its position.
 *
 * <p>Posting a request stamps the slot that lies the spare slots ahead. The first chunk needs no stamp, since its owner
 * bit is still that of the last lap, and neither do the chunks that the slot's last WQE did not reach. That WQE's size
 * is still in its control segment.
 */
final class FixedSendQueue extends SendQueue {
    private final BlueFlame blueFlame;
    private final int largestWqe;
    private final boolean stampsWholeSlots;

    FixedSendQueue(Mlx4Device device, QueuePairSetup setup, SendShape shape, MemorySegment ring, int queuePair) {
        super(device, setup, shape, ring, queuePair);
        blueFlame = device.blueFlame();
        largestWqe = shape.largestWqe();
        stampsWholeSlots = device.stampsWholeSlots();
    }

    @Override
    void initialize() {
        for (int position = 0; position < slots; position++) {
            invalidate(position);
        }
    }

    @Override
    int ticket(int index) {
        return index;
    }

    @Override
    void post(SendWork[] requests, int count, int first) {
        SendWork request = requests[0];
        int opcode = Wqe.opcode(request.operation());
        int at = offset(first);
        int size;
        try {
            size = encoder.encode(request, opcode, at);
            for (int i = 1; i < count; i++) {
                append(requests[i], first + i);
            }
        } catch (RuntimeException | Error failure) {
            retract(first, count);
            throw failure;
        }
        int ownerWord = ControlSegment.ownerWord(opcode, isOddLap(first));
        if (count == 1 && isSelfContained(request, opcode) && blueFlame.holds(size)) {
            push(first, ownerWord, size);
        } else {
            publish(at, ownerWord);
            if (trace != null) {
                trace(trace, first, first + count, false);
            }
            ringDoorbell();
        }
        // Only the next post needs this stamp, so the doorbell need not wait for it.
        stampAhead(first + count - 1);
    }

    private void append(SendWork request, int position) {
        stampAhead(position - 1);
        int opcode = Wqe.opcode(request.operation());
        int at = offset(position);
        encoder.encode(request, opcode, at);
        // No barrier: the adapter cannot get here before the first WQE is published.
        ControlSegment.publish(ring, at, ControlSegment.ownerWord(opcode, isOddLap(position)));
    }

    /** Whether the adapter can send the request without reading host memory. Only then does BlueFlame pay. */
    private static boolean isSelfContained(SendWork request, int opcode) {
        if (request.bufferCount() == 0) {
            return opcode == Wqe.READ || opcode == Wqe.WRITE || opcode == Wqe.WRITE_WITH_IMMEDIATE;
        }
        return request.inline() ? request.totalLength() != 0 : opcode == Wqe.READ;
    }

    private void push(int position, int ownerWord, int size) {
        int at = offset(position);
        ControlSegment.encodeQueuePair(ring, at, queuePair);
        publish(at, ControlSegment.withIndex(ownerWord, position));
        if (trace != null) {
            trace(trace, position, position + 1, true);
        }
        if (!blueFlame.tryPush(ring, at, size)) {
            ringDoorbell();
        }
    }

    private void stampAhead(int position) {
        if (stride > Wqe.CHUNK_SIZE) {
            int at = offset(position + spareSlots);
            stamp(at, stampsWholeSlots ? stride : ControlSegment.size(ring, at));
        }
    }

    private void stamp(int at, int size) {
        for (int chunk = Wqe.CHUNK_SIZE; chunk < size; chunk += Wqe.CHUNK_SIZE) {
            Stamp.set(ring, at + chunk);
        }
    }

    /** Takes back a batch that was cut short, as when another thread closes the arena of its inline data. */
    private void retract(int first, int count) {
        for (int i = 0; i < count; i++) {
            invalidate(first + i);
        }
    }

    private void invalidate(int position) {
        int at = offset(position);
        ControlSegment.publish(ring, at, ControlSegment.ownerWord(Wqe.NOP, !isOddLap(position)));
        // Not the stride itself: 1024 would overflow the field and read back as 0.
        ControlSegment.encodeSize(ring, at, largestWqe, false);
        stamp(at, stride);
    }
}
