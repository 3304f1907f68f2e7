package io.verbatim.ibverbs;

import static io.verbatim.ibverbs.abi.Constants.IBV_SRQ_LIMIT;

import io.verbatim.ibverbs.abi.Call;
import io.verbatim.ibverbs.abi.ObjectStructs.SrqAttr;
import io.verbatim.ibverbs.abi.ObjectStructs.SrqInitAttr;
import io.verbatim.spi.BufferList;
import io.verbatim.spi.QueueOwner;
import io.verbatim.spi.SharedReceiveQueueDriver;
import io.verbatim.spi.linux.Errno;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** An {@code ibv_srq}. */
final class IbverbsSharedReceiveQueue implements SharedReceiveQueueDriver {
    private final Context context;
    private final EventRouter events;
    private final Handle handle;
    private final ReceiveChain chain;
    private final QueueOwner owner;

    IbverbsSharedReceiveQueue(Context context, EventRouter events, Handle handle, ReceiveChain chain,
            QueueOwner owner) {
        this.context = context;
        this.events = events;
        this.handle = handle;
        this.chain = chain;
        this.owner = owner;
        events.add(handle, owner);
    }

    static Handle create(Context context, Handle domain, int depth, int buffers) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment struct = SrqInitAttr.STRUCT.allocate(arena);
            SrqInitAttr.MAX_WR.set(struct, depth);
            SrqInitAttr.MAX_SGE.set(struct, buffers);
            return domain.create(context.its("a shared receive queue"),
                    pointer -> Call.IBV_CREATE_SRQ.attempt(pointer, struct.address()), Call.IBV_DESTROY_SRQ::attempt);
        }
    }

    /** Returns zero, or the negated errno. */
    static long setLimit(Handle queue, int limit) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment struct = SrqAttr.STRUCT.allocate(arena);
            SrqAttr.SRQ_LIMIT.set(struct, limit);
            return queue.attempt(Call.IBV_MODIFY_SRQ, struct.address(), IBV_SRQ_LIMIT);
        }
    }

    Handle handle() {
        return handle;
    }

    @Override
    public synchronized void postReceive(BufferList[] requests, int[] tickets, int count) {
        if (count <= 0) {
            return;
        }
        long queue = handle.open();
        MemorySegment memory = chain.reserve(count);
        for (int i = 0; i < count; i++) {
            chain.write(memory, i, count, requests[i], tickets[i]);
        }
        int errno = chain.post(queue);
        if (errno != 0) {
            throw Errno.failure(errno, context.its("post to a shared receive queue"));
        }
    }

    @Override
    public void armLimit(int limit) {
        Call.check(setLimit(handle, limit), context.its("set the limit of a shared receive queue"));
    }

    @Override
    public synchronized void close() {
        handle.close();
        events.remove(handle, owner);
    }
}
