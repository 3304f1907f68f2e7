package io.verbatim;

import io.verbatim.spi.RegionDriver;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Registered memory ({@code ibv_mr}), from a {@link ProtectionDomain}.
 *
 * <p>The domain owns it. It owns memory that was allocated or mapped, and borrows memory that was registered.
 * Thread-safe; ordering accesses to the memory itself is the caller's job. A wrong key, range or right in a request
 * shows as a failed completion.
 */
public final class MemoryRegion implements AutoCloseable {
    final RegionDriver driver;
    final Lifetime lifetime;
    /** Whether the domain allocated the memory, which then cannot be cut short as a file can. */
    final boolean isAllocated;
    private final ProtectionDomain domain;
    private final MemorySegment segment;
    private final long address;
    private final long size;
    private final int localKey;
    private final int remoteKey;
    private final Set<Access> access;

    /**
     * @param segment empty only with an arena, which then lends a byte: no device registers nothing
     * @param arena the memory's arena if the region owns it
     */
    MemoryRegion(ProtectionDomain domain, MemorySegment segment, Set<Access> access, @Nullable Arena arena,
            boolean isAllocated) {
        this.isAllocated = isAllocated;
        this.domain = domain;
        this.access = access;
        size = segment.byteSize();
        MemorySegment registered = size == 0 && arena != null ? arena.allocate(1) : segment;
        this.segment = size == 0 ? registered.asSlice(0, 0) : segment;
        address = registered.address();
        driver = domain.driver.register(registered, access);
        localKey = driver.localKey();
        remoteKey = driver.remoteKey();
        lifetime = domain.lifetime.dependent(this, Lifetime.Stage.REGION, () -> {
            // If this throws, the device may still touch the memory, which is then never freed.
            driver.close();
            if (arena != null) {
                arena.close();
            }
        });
    }

    /** The memory. If the region owns it, access after {@link #close} throws {@link IllegalStateException}. */
    public MemorySegment segment() {
        return segment;
    }

    public long address() {
        return address;
    }

    public long size() {
        return size;
    }

    public int localKey() {
        return localKey;
    }

    public int remoteKey() {
        return remoteKey;
    }

    public Set<Access> access() {
        return access;
    }

    public ProtectionDomain domain() {
        return domain;
    }

    /** What a peer needs to reach this memory. */
    public RemoteMemory remote() {
        return RemoteMemory.of(address, size, remoteKey);
    }

    /** The old value that a completed 8-byte atomic stored at {@code offset}, whatever the device's byte order. */
    public long atomicResult(long offset) {
        checkResult(offset, Long.BYTES);
        long stored = segment.get(ValueLayout.JAVA_LONG_UNALIGNED, offset);
        return storesNatively(Long.BYTES) ? stored : Long.reverseBytes(stored);
    }

    /** Like {@link #atomicResult}, for a 4-byte atomic. */
    public int atomicResult32(long offset) {
        checkResult(offset, Integer.BYTES);
        int stored = segment.get(ValueLayout.JAVA_INT_UNALIGNED, offset);
        return storesNatively(Integer.BYTES) ? stored : Integer.reverseBytes(stored);
    }

    /**
     * Deregisters the memory ({@code ibv_dereg_mr}), and frees it if the region owns it. Requests that still name it
     * fail. While a window is bound to it, this throws with the reason {@code BUSY} and the region stays open.
     */
    @Override
    public void close() {
        lifetime.close();
    }

    @Override
    public String toString() {
        return "the memory region of " + size + " bytes at 0x" + Long.toHexString(address);
    }

    private void checkResult(long offset, int bytes) {
        lifetime.requireOpen();
        Require.within("the region", offset, bytes, size);
    }

    private boolean storesNatively(int bytes) {
        return domain.device().capabilities().atomicResultOrder(bytes).equals(ByteOrder.nativeOrder());
    }
}
