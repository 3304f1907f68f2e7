package io.verbatim.ibverbs;

import static io.verbatim.ibverbs.abi.Pointers.NULL;
import static io.verbatim.spi.linux.VerbsCodes.IBV_SEND_FENCE;
import static io.verbatim.spi.linux.VerbsCodes.IBV_SEND_INLINE;

import io.verbatim.Operation;
import io.verbatim.QueuePairType;
import io.verbatim.ibverbs.IbverbsDomain.Destination;
import io.verbatim.ibverbs.IbverbsDomain.Region;
import io.verbatim.ibverbs.IbverbsDomain.Window;
import io.verbatim.ibverbs.abi.ObjectStructs.IbvMw;
import io.verbatim.ibverbs.abi.WorkStructs.SendWr;
import io.verbatim.ibverbs.abi.WorkStructs.Sge;
import io.verbatim.spi.QueueSizes;
import io.verbatim.spi.SendWork;
import io.verbatim.spi.WindowBinding;
import io.verbatim.spi.linux.VerbsCodes;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * Writes sends as a list of {@code ibv_send_wr}. Each pointer that the library will follow leads into the chain itself
 * or to a pinned object, even if another thread changes a request meanwhile.
 */
final class SendChain extends Chain {
    private final boolean datagrams;
    private final Family family;
    private final int maxInlineBytes;
    private final List<Handle> pinned = new ArrayList<>();

    SendChain(Verb verb, QueuePairType type, QueueSizes sizes, Family family) {
        super(verb, SendWr.STRUCT.size(), sizes.sendBuffers(), sizes.inlineBytes());
        this.datagrams = type == QueuePairType.UD;
        this.family = family;
        this.maxInlineBytes = sizes.inlineBytes();
    }

    /**
     * Writes the requests from {@code from} on into memory from {@link #reserve}, and returns the index at which it
     * stopped. It stops after a bind: the library reads a window's old key from the window, which holds only one.
     * {@link #release} must follow, also if this throws.
     */
    int write(MemorySegment memory, SendWork[] requests, int from, int count, int firstTicket) {
        long at = FIRST;
        for (int i = from;; i++, at += stride) {
            Operation operation = requests[i].operation();
            write(memory, at, requests[i], operation, firstTicket + i);
            boolean last = i + 1 >= count || operation == Operation.BIND_WINDOW;
            SendWr.NEXT.set(memory, at, last ? NULL : memory.address() + at + stride);
            if (last) {
                return i + 1;
            }
        }
    }

    /** Lets the objects that the last chain named be closed. */
    void release() {
        while (!pinned.isEmpty()) {
            pinned.removeLast().unpin();
        }
    }

    private void write(MemorySegment memory, long at, SendWork request, Operation operation, int ticket) {
        int flags = VerbsCodes.sendFlags(request);
        if (family.ordersOnlyByFence()) {
            flags = operation == Operation.READ ? flags & ~IBV_SEND_FENCE : flags | IBV_SEND_FENCE;
        }
        long buffersAt = at + SendWr.STRUCT.size();
        int buffers = 0;
        if ((flags & IBV_SEND_INLINE) != 0) {
            buffers = writeInline(request, memory, buffersAt);
        } else if (operation != Operation.BIND_WINDOW && operation != Operation.LOCAL_INVALIDATE) {
            buffers = writeBuffers(request, memory, buffersAt);
        }
        if (buffers == 0 && operation == Operation.READ && family.needsOneBuffer()) {
            writeBuffer(memory, buffersAt, NULL, 0, 0);
            buffers = 1;
        }
        SendWr.WR_ID.set(memory, at, WorkIds.send(operation, ticket));
        SendWr.SG_LIST.set(memory, at, memory.address() + buffersAt);
        SendWr.NUM_SGE.set(memory, at, buffers);
        SendWr.OPCODE.set(memory, at, VerbsCodes.opcode(operation));
        SendWr.SEND_FLAGS.set(memory, at, buffers == 0 ? flags & ~IBV_SEND_INLINE : flags);
        SendWr.IMM_DATA.set(memory, at, operation.hasImmediate() ? Integer.reverseBytes(request.immediate()) : 0);
        writeOperands(memory, at, request, operation);
        if (datagrams) {
            SendWr.UD_AH.set(memory, at, pin(((Destination) request.destination()).handle()));
            SendWr.UD_REMOTE_QPN.set(memory, at, request.destinationQueuePair());
            SendWr.UD_REMOTE_QKEY.set(memory, at, request.destinationQueueKey());
        }
    }

    private void writeOperands(MemorySegment memory, long at, SendWork request, Operation operation) {
        switch (operation) {
            case WRITE, WRITE_WITH_IMMEDIATE, READ -> {
                SendWr.RDMA_REMOTE_ADDR.set(memory, at, request.remoteAddress());
                SendWr.RDMA_RKEY.set(memory, at, request.remoteKey());
            }
            case COMPARE_AND_SWAP, FETCH_AND_ADD -> {
                boolean adds = operation == Operation.FETCH_AND_ADD;
                SendWr.ATOMIC_REMOTE_ADDR.set(memory, at, request.remoteAddress());
                SendWr.ATOMIC_RKEY.set(memory, at, request.remoteKey());
                SendWr.ATOMIC_COMPARE_ADD.set(memory, at, adds ? request.operand() : request.compare());
                SendWr.ATOMIC_SWAP.set(memory, at, adds ? 0 : request.operand());
            }
            case SEND_WITH_INVALIDATE, LOCAL_INVALIDATE ->
                    SendWr.INVALIDATE_RKEY.set(memory, at, request.keyToInvalidate());
            case BIND_WINDOW -> writeBinding(memory, at, request.binding());
            default -> {
                // A send has no operands.
            }
        }
    }

    private void writeBinding(MemorySegment memory, long at, WindowBinding binding) {
        Window window = (Window) binding.window();
        SendWr.BIND_MW.set(memory, at, pin(window.handle()));
        IbvMw.RKEY.set(window.struct(), binding.oldKey());
        SendWr.BIND_RKEY.set(memory, at, binding.newKey());
        SendWr.BIND_MR.set(memory, at, pin(((Region) binding.region()).handle()));
        SendWr.BIND_ADDR.set(memory, at, binding.address());
        SendWr.BIND_LENGTH.set(memory, at, binding.length());
        SendWr.BIND_ACCESS.set(memory, at, VerbsCodes.access(binding));
    }

    /** Gathers the data here: the library would copy from a bare address, which another thread could free. */
    private int writeInline(SendWork request, MemorySegment memory, long buffersAt) {
        long dataAt = buffersAt + Sge.STRUCT.size();
        int total = 0;
        for (int i = 0; i < request.bufferCount(); i++) {
            int length = request.length(i);
            request.copyInline(i, 0, memory, dataAt + Objects.checkFromIndexSize(total, length, maxInlineBytes),
                    length);
            total += length;
        }
        writeBuffer(memory, buffersAt, memory.address() + dataAt, total, 0);
        return total == 0 ? 0 : 1;
    }

    private long pin(Handle handle) {
        long pointer = handle.pin();
        pinned.add(handle);
        return pointer;
    }
}
