package io.verbatim.ibverbs.abi;

import io.verbatim.ibverbs.abi.DeviceStructs.IbvContext;
import io.verbatim.spi.linux.Errno;
import java.lang.foreign.MemorySegment;

/** The verbs that verbs.h defines inline: calls through the table of an {@code ibv_context}, straight to its driver. */
public final class ContextOps {
    private final MemorySegment postSend;
    private final MemorySegment postRecv;
    private final MemorySegment postSrqRecv;
    private final MemorySegment pollCq;
    private final MemorySegment reqNotifyCq;
    private final MemorySegment allocMw;
    private final MemorySegment deallocMw;

    public ContextOps(long context) {
        MemorySegment table = IbvContext.PREFIX.at(context);
        postSend = MemorySegment.ofAddress(IbvContext.POST_SEND.get(table));
        postRecv = MemorySegment.ofAddress(IbvContext.POST_RECV.get(table));
        postSrqRecv = MemorySegment.ofAddress(IbvContext.POST_SRQ_RECV.get(table));
        pollCq = MemorySegment.ofAddress(IbvContext.POLL_CQ.get(table));
        reqNotifyCq = MemorySegment.ofAddress(IbvContext.REQ_NOTIFY_CQ.get(table));
        allocMw = MemorySegment.ofAddress(IbvContext.ALLOC_MW.get(table));
        deallocMw = MemorySegment.ofAddress(IbvContext.DEALLOC_MW.get(table));
    }

    /** Returns zero or an errno. */
    public int postSend(long queuePair, long first, long refused) {
        return errno(Downcalls.data(postSend, queuePair, first, refused));
    }

    /** Returns zero or an errno. */
    public int postRecv(long queuePair, long first, long refused) {
        return errno(Downcalls.data(postRecv, queuePair, first, refused));
    }

    /** Returns zero or an errno. */
    public int postSrqRecv(long queue, long first, long refused) {
        return errno(Downcalls.data(postSrqRecv, queue, first, refused));
    }

    /** Returns the number of entries written, or a negative number. */
    public int pollCq(long queue, int limit, long entries) {
        return Downcalls.data(pollCq, queue, limit, entries);
    }

    /** Returns zero or an errno. */
    public int reqNotifyCq(long queue, boolean solicitedOnly) {
        return errno(Downcalls.data(reqNotifyCq, queue, solicitedOnly ? 1 : 0, 0));
    }

    /** Returns the {@code ibv_mw}, or the negated errno. */
    public long allocMw(long domain, int type) {
        return allocMw.address() == Pointers.NULL
                ? -Errno.EOPNOTSUPP
                : Downcalls.control(allocMw, Returns.POINTER, domain, type);
    }

    /** Returns zero, or the negated errno. */
    public long deallocMw(long window) {
        return Downcalls.control(deallocMw, Returns.ZERO_OR_ERRNO, window);
    }

    private static int errno(int result) {
        return result == 0 ? 0 : (int) -Returns.ZERO_OR_ERRNO.normalize(result, 0);
    }
}
