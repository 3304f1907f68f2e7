package io.verbatim.ibverbs;

import static io.verbatim.ibverbs.abi.Constants.IBV_MW_TYPE_2;

import io.verbatim.Access;
import io.verbatim.AddressVector;
import io.verbatim.ibverbs.abi.Call;
import io.verbatim.ibverbs.abi.ObjectStructs.AhAttr;
import io.verbatim.ibverbs.abi.ObjectStructs.IbvMr;
import io.verbatim.ibverbs.abi.ObjectStructs.IbvMw;
import io.verbatim.spi.AddressHandleDriver;
import io.verbatim.spi.DomainDriver;
import io.verbatim.spi.QueuePairDriver;
import io.verbatim.spi.QueuePairSetup;
import io.verbatim.spi.RegionDriver;
import io.verbatim.spi.SharedReceiveQueueDriver;
import io.verbatim.spi.SharedReceiveQueueSetup;
import io.verbatim.spi.WindowDriver;
import io.verbatim.spi.linux.Errno;
import io.verbatim.spi.linux.VerbsCodes;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;

/** An {@code ibv_pd}, and the objects in it that are no more than a pointer and their keys. */
final class IbverbsDomain implements DomainDriver {
    /** An {@code ibv_mr}. */
    record Region(Handle handle, int localKey, int remoteKey) implements RegionDriver {
        @Override
        public void close() {
            handle.close();
        }
    }

    /** An {@code ibv_mw}, with a view of it that is valid while the handle is pinned. */
    record Window(Handle handle, MemorySegment struct, int initialKey, Runnable afterClose) implements WindowDriver {
        @Override
        public void close() {
            handle.close();
            afterClose.run();
        }
    }

    /** An {@code ibv_ah}. */
    record Destination(Handle handle) implements AddressHandleDriver {
        @Override
        public void close() {
            handle.close();
        }
    }

    private final Context context;
    private final Family family;
    private final EventRouter events;
    private final Handle handle;
    /** Closed queue pairs that the device would not destroy, because a window was still bound through them. */
    private final Queue<Handle> boundQueuePairs = new ConcurrentLinkedQueue<>();

    IbverbsDomain(Context context, Family family, EventRouter events) {
        this.context = context;
        this.family = family;
        this.events = events;
        handle = allocate(context);
    }

    static Handle allocate(Context context) {
        return context.handle().create(context.its("a protection domain"), Call.IBV_ALLOC_PD::attempt,
                Call.IBV_DEALLOC_PD::attempt);
    }

    @Override
    public RegionDriver register(MemorySegment memory, Set<Access> access) {
        Handle region = handle.create(context.its("a memory region"), domain -> {
            long result = Call.IBV_REG_MR.attempt(domain, memory.address(), memory.byteSize(),
                    VerbsCodes.access(access));
            if (result < 0) {
                throw Errno.registrationFailure((int) -result, context.name(), memory.byteSize());
            }
            return result;
        }, IbverbsDomain::deregister);
        MemorySegment struct = IbvMr.PREFIX.at(region.address());
        return new Region(region, IbvMr.LKEY.get(struct), IbvMr.RKEY.get(struct));
    }

    @Override
    public QueuePairDriver createQueuePair(QueuePairSetup setup) {
        return new IbverbsQueuePair(QueuePairCalls.create(context, handle, setup), family, events, setup,
                boundQueuePairs::add);
    }

    @Override
    public AddressHandleDriver createAddressHandle(AddressVector path) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment struct = AhAttr.STRUCT.allocate(arena);
            QueuePairAttributes.writePath(path, struct);
            return new Destination(handle.create(context.its("an address handle"),
                    domain -> Call.IBV_CREATE_AH.attempt(domain, struct.address()), Call.IBV_DESTROY_AH::attempt));
        }
    }

    @Override
    public WindowDriver allocateWindow() {
        Handle window = handle.create(context.its("a memory window"),
                domain -> context.ops().allocMw(domain, IBV_MW_TYPE_2), context.ops()::deallocMw);
        MemorySegment struct = IbvMw.PREFIX.at(window.address());
        return new Window(window, struct, IbvMw.RKEY.get(struct), this::freeUnboundQueuePairs);
    }

    @Override
    public SharedReceiveQueueDriver createSharedReceiveQueue(SharedReceiveQueueSetup setup) {
        return new IbverbsSharedReceiveQueue(context, events,
                IbverbsSharedReceiveQueue.create(context, handle, setup.depth(), setup.buffers()),
                new ReceiveChain(context.ops()::postSrqRecv, setup.buffers(), family.needsOneBuffer()), setup.owner());
    }

    @Override
    public void close() {
        handle.close();
    }

    private void freeUnboundQueuePairs() {
        boundQueuePairs.removeIf(Handle::closeUnlessBusy);
    }

    /** The pointer is valid, so EINVAL can only be how this driver says that a window is still bound. */
    private static long deregister(long region) {
        long result = Call.IBV_DEREG_MR.attempt(region);
        return result == -Errno.EINVAL ? -Errno.EBUSY : result;
    }
}
