package io.verbatim.spi;

import io.verbatim.Access;
import io.verbatim.AddressVector;
import io.verbatim.Feature;
import io.verbatim.Operation;
import io.verbatim.QueuePairType;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Set;

/**
 * A protection domain ({@code ibv_pd}).
 *
 * <p>The provider implements it, and the core closes it after all that it made. Its methods are control calls. One that
 * throws must leave nothing of its own allocated.
 */
public interface DomainDriver {
    /**
     * Provides zeroed, page-aligned memory that lives as long as {@code arena}. The core registers it next, and closes
     * the arena after the region.
     */
    default MemorySegment allocateMemory(long bytes, Arena arena) {
        return arena.allocate(bytes, 4096);
    }

    /** Registers native memory that any thread may access. Requests name it by {@link MemorySegment#address()}. */
    RegionDriver register(MemorySegment memory, Set<Access> access);

    /** Creates a queue pair in RESET. */
    QueuePairDriver createQueuePair(QueuePairSetup setup);

    /** Needs {@link QueuePairType#UD}. */
    default AddressHandleDriver createAddressHandle(AddressVector path) {
        throw Unsupported.verb("address handles");
    }

    /** Allocates a type 2 window. Needs {@link Operation#BIND_WINDOW}. */
    default WindowDriver allocateWindow() {
        throw Unsupported.verb("memory windows");
    }

    /** Needs {@link Feature#SHARED_RECEIVE_QUEUES}. */
    default SharedReceiveQueueDriver createSharedReceiveQueue(SharedReceiveQueueSetup setup) {
        throw Unsupported.verb("shared receive queues");
    }

    void close();
}
