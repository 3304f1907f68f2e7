package io.verbatim.softnic.adapter;

import io.verbatim.Access;
import io.verbatim.spi.GuardedMemory;
import io.verbatim.spi.RegionDriver;
import java.lang.foreign.MemorySegment;
import java.util.EnumSet;
import java.util.Set;

/** Registered memory. Its local and remote keys are the same. */
public final class SoftRegion implements RegionDriver {
    final SoftDomain domain;
    final int key;
    final Set<Access> access = EnumSet.noneOf(Access.class);
    /** Guarded by the key table. */
    int boundWindows;
    private final MemorySegment memory;
    private final long start;
    private final boolean writable;

    SoftRegion(SoftDomain domain, int key, MemorySegment memory, long start, Set<Access> access) {
        this.domain = domain;
        this.key = key;
        this.memory = memory;
        this.start = start;
        this.access.addAll(access);
        writable = access.contains(Access.LOCAL_WRITE);
    }

    /** Whether a range lies within another, where addresses are unsigned and no sum may wrap. */
    static boolean encloses(long outerStart, long outerLength, long address, long length) {
        long offset = address - outerStart;
        return offset >= 0 && length >= 0 && length <= outerLength - offset;
    }

    boolean isWritable() {
        return writable;
    }

    boolean contains(long address, long length) {
        return encloses(start, memory.byteSize(), address, length);
    }

    /** Appends a range of at least one byte, unless it lies outside the region or its memory has vanished. */
    boolean resolve(long address, long length, Buffers into) {
        if (!contains(address, length) || !GuardedMemory.isReachable(memory, address - start + length)) {
            return false;
        }
        into.add(memory, address - start, length);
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
        domain.adapter.pools.releaseRegion(memory.byteSize());
    }
}
