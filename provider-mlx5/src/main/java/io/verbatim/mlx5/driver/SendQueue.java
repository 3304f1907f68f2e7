package io.verbatim.mlx5.driver;

import static io.verbatim.uverbs.layout.BigEndian.pair;

import io.verbatim.CompletionStatus;
import io.verbatim.Operation;
import io.verbatim.QueuePairType;
import io.verbatim.mlx5.layout.AtomicSegment;
import io.verbatim.mlx5.layout.ControlSegment;
import io.verbatim.mlx5.layout.Decoded;
import io.verbatim.mlx5.layout.DoorbellRecord;
import io.verbatim.mlx5.layout.Wqe;
import io.verbatim.spi.QueuePairOwner;
import io.verbatim.spi.QueuePairSetup;
import io.verbatim.spi.SendWork;
import io.verbatim.uverbs.driver.DeviceOrder;
import io.verbatim.uverbs.driver.WqeTrace;
import io.verbatim.uverbs.layout.RemoteAddressSegment;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * A queue pair's send ring. The poster owns the position, which counts blocks. The adapter gives a WQE's position back
 * in its CQE, and the poller then reads what the poster noted for that block.
 */
final class SendQueue {
    /** Blocks are aligned, so the layout need not check it. */
    private static final ValueLayout.OfLong WORD = ValueLayout.JAVA_LONG_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);

    final QueuePairOwner owner;
    private final MemorySegment ring;
    private final MemorySegment record;
    private final SendRegister register;
    private final WqeEncoder encoder;
    private final @Nullable WqeTrace trace;
    private final boolean datagram;
    private final boolean pushesDirectly;
    private final int[] tickets;
    /** Binds and invalidations have one opcode, so a CQE does not tell them apart. */
    private final boolean[] binds;
    private int position;
    private int pendingFence;

    SendQueue(MemorySegment ring, MemorySegment record, SendRegister register, int queuePair, QueuePairSetup setup,
            @Nullable WqeTrace trace) {
        owner = setup.owner();
        this.ring = ring;
        this.record = record;
        this.register = register;
        this.trace = trace;
        datagram = setup.type() == QueuePairType.UD;
        encoder = new WqeEncoder(ring, queuePair, datagram, setup.signalAll());
        pushesDirectly = trace == null && register.pushesWithoutLock();
        tickets = new int[(int) (ring.byteSize() / Wqe.BLOCK_SIZE)];
        binds = new boolean[tickets.length];
    }

    void post(SendWork[] requests, int count, int firstTicket) {
        if (count == 1 && pushesDirectly && WqeEncoder.isSimpleTransfer(requests[0])) {
            pushTransfer(requests[0], firstTicket);
        } else {
            postAny(requests, count, firstTicket);
        }
    }

    /** What {@link #postAny} does for a lone write or read, on which latency depends. Each word is worked out once. */
    private void pushTransfer(SendWork request, int ticket) {
        int at = position;
        int block = at & (tickets.length - 1);
        tickets[block] = ticket;
        long start = (long) block * Wqe.BLOCK_SIZE;
        long head = put(start, encoder.transferHead(request, at));
        long flags = put(start + 8, pair(encoder.flags(request, pendingFence), 0));
        long remoteAddress = put(start + 16, request.remoteAddress());
        long remoteKey = put(start + 24, pair(request.remoteKey(), 0));
        long lengthAndKey = put(start + 32, pair(request.length(0), request.key(0)));
        long address = put(start + 40, request.address(0));
        long unused0 = ring.get(WORD, start + 48);
        long unused1 = ring.get(WORD, start + 56);
        position = at + 1;
        pendingFence = 0;
        publish(at + 1);
        register.pushBlock(head, flags, remoteAddress, remoteKey, lengthAndKey, address, unused0, unused1);
    }

    /** Stores a big-endian word, and returns its bytes as {@link #WORD} reads them. */
    private long put(long offset, long value) {
        long word = Long.reverseBytes(value);
        ring.set(WORD, offset, word);
        return word;
    }

    private void publish(int blocksPosted) {
        // Else the adapter, still at work on an earlier doorbell, could see the new count and fetch half a WQE.
        DeviceOrder.beforeDoorbell();
        DoorbellRecord.setBlocksPosted(record, blocksPosted);
    }

    private void postAny(SendWork[] requests, int count, int firstTicket) {
        // Locals until the batch is whole, so that the adapter never learns of one that the encoder refused.
        int next = position;
        int fence = pendingFence;
        int simple = count > 1 && fence == 0 ? encodeSimple(requests, count, firstTicket, next) : 0;
        next += simple;
        long head = simple == 0 ? 0 : ControlSegment.head(ring, encoder.offset(next - 1));
        for (int i = simple; i < count; i++) {
            int block = next & (tickets.length - 1);
            tickets[block] = firstTicket + i;
            head = encoder.encode(requests[i], next, fence);
            fence = 0;
            if (ControlSegment.opcode(head) == Wqe.UMR) {
                binds[block] = requests[i].operation() == Operation.BIND_WINDOW;
                fence = ControlSegment.KEY_FENCE;
            }
            next += Wqe.blocks(ControlSegment.size(head));
        }
        boolean push = count == 1 && register.canPush(ControlSegment.size(head));
        if (trace != null) {
            trace(trace, next, head, push);
        }
        position = next;
        pendingFence = fence;
        publish(next);
        register.ring(head, ring, encoder.offset(ControlSegment.index(head)), push);
    }

    /** Encodes the simple requests that start a batch, in a loop without calls, out of which the JIT moves most checks. */
    private int encodeSimple(SendWork[] requests, int count, int firstTicket, int first) {
        int done = 0;
        for (; done < count && encoder.isSimple(requests[done]); done++) {
            int block = (first + done) & (tickets.length - 1);
            tickets[block] = firstTicket + done;
            encoder.encodeSimple(requests[done], (long) block * Wqe.BLOCK_SIZE, first + done, 0);
        }
        return done;
    }

    int ticket(int index) {
        return tickets[index & (tickets.length - 1)];
    }

    /** The operation that a CQE reports, or null if the driver posts none with that opcode. */
    @Nullable
    Operation operation(int opcode, int index) {
        if (opcode == Wqe.UMR) {
            return binds[index & (binds.length - 1)] ? Operation.BIND_WINDOW : Operation.LOCAL_INVALIDATE;
        }
        return Wqe.operation(opcode);
    }

    /** The bytes that the atomic at this position fetched. Only its WQE tells for a masked one. */
    int atomicWidth(int opcode, int index) {
        return Wqe.isMaskedAtomic(opcode)
                ? AtomicSegment.width(opcode, ControlSegment.modifier(ControlSegment.head(ring, encoder.offset(index))))
                : Long.BYTES;
    }

    /** Copies a read's or an atomic's result from its CQE to the buffers of the WQE at this position. */
    CompletionStatus scatter(int index, Payload payload) {
        int start = encoder.offset(index);
        long head = ControlSegment.head(ring, start);
        int opcode = ControlSegment.opcode(head);
        int buffers = start + ControlSegment.SIZE + RemoteAddressSegment.SIZE;
        if (Wqe.isAtomic(opcode)) {
            buffers += AtomicSegment.size(opcode, atomicWidth(opcode, index));
        } else if (opcode != Wqe.READ) {
            return CompletionStatus.REM_INV_REQ_ERR;
        }
        return payload.scatter(ring, buffers, start + ControlSegment.size(head));
    }

    void rewind() {
        position = 0;
    }

    private void trace(WqeTrace log, int end, long lastHead, boolean push) {
        int queuePair = ControlSegment.queuePair(lastHead);
        int at = position;
        while (at != end) {
            log.send(queuePair, Integer.toUnsignedLong(at), Decoded.sendWqe(ring, encoder.offset(at), datagram));
            at += Wqe.blocks(ControlSegment.size(ControlSegment.head(ring, encoder.offset(at))));
        }
        log.doorbell("qp %#x send".formatted(queuePair), "blocksPosted=%d %s=[%s]".formatted(end & Wqe.COUNTER_MASK,
                push ? "blueFlame" : "head", Decoded.head(lastHead)));
    }
}
