package io.verbatim.ibverbs;

import static io.verbatim.ibverbs.abi.Pointers.NULL;

import io.verbatim.ibverbs.abi.WorkStructs.RecvWr;
import io.verbatim.spi.BufferList;
import java.lang.foreign.MemorySegment;

/** Writes receives as a list of {@code ibv_recv_wr}. */
final class ReceiveChain extends Chain {
    private final boolean needsOneBuffer;

    /** {@code needsOneBuffer}: whether a receive of no bytes must have one empty buffer rather than none. */
    ReceiveChain(Verb verb, int maxBuffers, boolean needsOneBuffer) {
        super(verb, RecvWr.STRUCT.size(), maxBuffers, 0);
        this.needsOneBuffer = needsOneBuffer;
    }

    /** Writes request {@code index} of {@code count} into memory from {@link #reserve}. */
    void write(MemorySegment memory, int index, int count, BufferList request, int ticket) {
        long at = FIRST + index * stride;
        long buffersAt = at + RecvWr.STRUCT.size();
        int buffers = writeBuffers(request, memory, buffersAt);
        if (buffers == 0 && needsOneBuffer) {
            writeBuffer(memory, buffersAt, NULL, 0, 0);
            buffers = 1;
        }
        RecvWr.WR_ID.set(memory, at, WorkIds.receive(ticket));
        RecvWr.NEXT.set(memory, at, index + 1 < count ? memory.address() + at + stride : NULL);
        RecvWr.SG_LIST.set(memory, at, memory.address() + buffersAt);
        RecvWr.NUM_SGE.set(memory, at, buffers);
    }
}
