package io.verbatim.softnic.adapter;

import io.verbatim.Access;
import io.verbatim.AddressVector;
import io.verbatim.Limit;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.softnic.model.SharedReceiveQueueModel;
import io.verbatim.spi.QueueOwner;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A protection domain. Whoever makes objects in it closes each once, and before the domain. */
public final class SoftDomain {
    private static final int PAGE_BYTES = 4096;
    private static final AtomicLong LAST_ID = new AtomicLong();

    final long id = LAST_ID.incrementAndGet();
    final Adapter adapter;
    private final KeyTable keys;
    /** What the link has provided and no region has claimed yet. */
    private final Map<MemorySegment, SharedMemory> unclaimed = new ConcurrentHashMap<>();

    SoftDomain(Adapter adapter) {
        this.adapter = adapter;
        keys = adapter.keys;
    }

    /** See {@link io.verbatim.spi.DomainDriver#allocateMemory}. */
    public MemorySegment allocateMemory(long bytes, Arena arena) {
        SharedMemory shared = adapter.link().allocate(bytes, arena);
        if (shared == null) {
            return arena.allocate(bytes, PAGE_BYTES);
        }
        unclaimed.put(shared.segment(), shared);
        return shared.segment();
    }

    public SoftRegion register(MemorySegment memory, Set<Access> access) {
        return register(memory, memory.address(), OptionalInt.empty(), access);
    }

    /** Registers memory that requests name by {@code address}, under the given key or a random one. */
    public SoftRegion register(MemorySegment memory, long address, OptionalInt key, Set<Access> access) {
        try {
            return addRegion(memory, address, key, access);
        } catch (RuntimeException refused) {
            SharedMemory orphan = claimShared(memory);
            if (orphan != null) {
                orphan.withdraw();
            }
            throw refused;
        }
    }

    private SoftRegion addRegion(MemorySegment memory, long address, OptionalInt key, Set<Access> access) {
        boolean writable = access.contains(Access.LOCAL_WRITE);
        if (!writable && (access.contains(Access.REMOTE_WRITE) || access.contains(Access.REMOTE_ATOMIC))) {
            throw invalid("REMOTE_WRITE and REMOTE_ATOMIC need LOCAL_WRITE too");
        }
        if (writable && memory.isReadOnly()) {
            throw invalid("the memory is read-only, so leave LOCAL_WRITE out");
        }
        adapter.requireWithin(Limit.REGION_BYTES, memory.byteSize());
        adapter.pools.takeRegion(memory.byteSize());
        try {
            return keys.addRegion(this, key, memory, address, access);
        } catch (RuntimeException refused) {
            adapter.pools.releaseRegion(memory.byteSize());
            throw refused;
        }
    }

    public SoftWindow allocateWindow() {
        adapter.pools.take(Limit.WINDOWS);
        return keys.addWindow(this);
    }

    public SoftAddressHandle createAddressHandle(AddressVector path) {
        adapter.requireValid(path);
        adapter.pools.take(Limit.ADDRESS_HANDLES);
        return new SoftAddressHandle(adapter, path);
    }

    /** If making the queue's model throws, nothing is left behind. */
    public SoftSharedQueue createSharedQueue(QueueOwner owner, Supplier<SharedReceiveQueueModel> models) {
        return adapter.create(Limit.SHARED_RECEIVE_QUEUES, () -> new SoftSharedQueue(this, owner, models.get()));
    }

    public void close() {
        unclaimed.values().forEach(SharedMemory::withdraw);
        adapter.pools.release(Limit.DOMAINS);
    }

    /** Only the first region on such memory gets it: the one that owns it, and after which nothing can use it. */
    @Nullable
    SharedMemory claimShared(MemorySegment memory) {
        return unclaimed.remove(memory);
    }

    /** Checks a request's own buffer of at least one byte, and appends it. */
    boolean resolveLocal(int key, long address, long length, boolean writing, Buffers into) {
        SoftRegion region = keys.region(this, key);
        return region != null && (!writing || region.isWritable()) && region.resolve(address, length, into);
    }

    private VerbsException invalid(String why) {
        return new VerbsException(Reason.INVALID_ARGUMENT, "Cannot register memory on " + adapter + ": " + why + ".");
    }
}
