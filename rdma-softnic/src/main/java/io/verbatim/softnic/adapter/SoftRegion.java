package io.verbatim.softnic.adapter;

import io.verbatim.Access;
import io.verbatim.internal.GuardedMemory;
import io.verbatim.spi.RegionDriver;
import java.lang.foreign.MemorySegment;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Registered memory. Its local and remote keys are the same. */
public final class SoftRegion implements RegionDriver {
    final SoftDomain domain;
    final int key;
    final Set<Access> access = EnumSet.noneOf(Access.class);
    /** Guarded by the key table. */
    int boundWindows;
    final MemorySegment memory;
    final long start;
    /** Whether it maps a file that somebody may truncate. */
    final boolean isFragile;
    private final @Nullable SharedMemory shared;
    private final long size;
    private final boolean writable;

    SoftRegion(SoftDomain domain, int key, MemorySegment memory, long start, Set<Access> access) {
        this.domain = domain;
        this.key = key;
        this.memory = memory;
        this.start = start;
        size = memory.byteSize();
        shared = domain.claimShared(memory);
        isFragile = shared == null && memory.isMapped();
        this.access.addAll(access);
        writable = access.contains(Access.LOCAL_WRITE);
    }

    /** Whether a range lies within another, where addresses are unsigned and no sum may wrap. */
    public static boolean encloses(long outerStart, long outerLength, long address, long length) {
        long offset = address - outerStart;
        return offset >= 0 && length >= 0 && length <= outerLength - offset;
    }

    /** Null unless the link provided its memory, and requests name that by its own address. */
    public @Nullable SharedMemory shared() {
        return start == memory.address() ? shared : null;
    }

    public boolean allows(Access right) {
        return access.contains(right);
    }

    boolean isWritable() {
        return writable;
    }

    boolean contains(long address, long length) {
        return encloses(start, size, address, length);
    }

    /** Appends a range of at least one byte, unless it lies outside the region or its memory has vanished. */
    boolean resolve(long address, long length, Buffers into) {
        if (!contains(address, length)
                || (shared == null && !GuardedMemory.isReachable(memory, address - start + length))) {
            return false;
        }
        into.add(memory, address - start, length, isFragile);
        return true;
    }

    @Override
    public int localKey() {
        return key;
    }

    @Override
    public int remoteKey() {
        return key;
    }

    @Override
    public void close() {
        domain.adapter.keys.remove(this);
        domain.adapter.accessors.awaitAll();
        if (shared != null) {
            shared.withdraw();
        }
        domain.adapter.pools.releaseRegion(memory.byteSize());
    }
}
