package io.verbatim.uverbs.driver;

import io.verbatim.internal.GuardedMemory;
import io.verbatim.uverbs.kernel.Uverbs.AddressWindow;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Lets a driver write to an address that a request named, as when a device delivers a small payload inside the
 * completion. It makes the checks that the device would, so a wrong address is an error and never a crash. It
 * belongs to its device, and is thread-safe.
 */
public final class RegisteredMemory {
    private record Writable(UverbsDomain domain, MemorySegment memory) {
    }

    private final NumberTable<Writable> byKey = new NumberTable<>();
    private final @Nullable AddressWindow unregistered;

    RegisteredMemory(@Nullable AddressWindow unregistered) {
        this.unregistered = unregistered;
    }

    /**
     * Copies {@code length} bytes from {@code source} to {@code address}. Takes no lock and allocates nothing.
     *
     * @return false if they do not lie in an open region of the domain that has this key and may be written
     */
    public boolean write(UverbsDomain domain, int localKey, long address, MemorySegment source, long sourceOffset,
            int length) {
        if (length == 0 || (unregistered != null
                && copy(source, sourceOffset, unregistered.memory(), address - unregistered.address(), length))) {
            return true;
        }
        Writable region = byKey.get(localKey);
        return region != null && region.domain.handle() == domain.handle()
                && copy(source, sourceOffset, region.memory, address - region.memory.address(), length);
    }

    void add(int localKey, UverbsDomain domain, MemorySegment memory) {
        byKey.put(localKey, new Writable(domain, memory));
    }

    void remove(int localKey) {
        byKey.remove(localKey);
    }

    private static boolean copy(MemorySegment source, long sourceOffset, MemorySegment target, long offset,
            int length) {
        if (offset < 0 || offset > target.byteSize() - length) {
            return false;
        }
        try {
            MemorySegment.copy(source, sourceOffset, target, offset, length);
            if (target.isMapped()) {
                GuardedMemory.raisePendingFault();
            }
            return true;
        } catch (IllegalStateException | InternalError gone) {
            // The application closed the arena under its region, or cut the mapped file short.
            return false;
        }
    }
}
