package io.verbatim.spi;

import io.verbatim.Capabilities;
import io.verbatim.ConnectionOptions;
import io.verbatim.Feature;
import io.verbatim.Port;
import io.verbatim.ResourcePool;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * An open device ({@code ibv_context}).
 *
 * <p>The provider implements it, and the core closes it last. Its methods are control calls. One that throws must leave
 * nothing of its own allocated.
 */
public interface DeviceDriver {
    /** Read once, when the device is opened. */
    Capabilities capabilities();

    /** The ports as they are now, in order of their numbers. */
    List<Port> ports();

    DomainDriver allocateDomain();

    /** Creates a completion queue that is not armed. */
    CompletionQueueDriver createCompletionQueue(CompletionQueueSetup setup);

    /** Starts listening; port 0 asks for any free one. Needs {@link Feature#CONNECTION_MANAGEMENT}. */
    default ListenerDriver listen(InetSocketAddress address, int backlog, ListenerEvents events) {
        throw Unsupported.verb("listen");
    }

    /**
     * Starts connecting an RC queue pair that is in INIT, and returns without waiting. The provider resolves the peer
     * and moves the queue pair to RTS. It may throw what it knows at once, or report it through {@code events}.
     */
    default ConnectionDriver connect(QueuePairDriver queuePair, InetSocketAddress peer, ConnectionOptions options,
            ConnectionEvents events) {
        throw Unsupported.verb("connect");
    }

    /** The pools that objects draw on, as they are now. */
    default List<ResourcePool> pools() {
        return List.of();
    }

    /** Event counts since the device was opened, by stable names. */
    default Map<String, Long> counters() {
        return Map.of();
    }

    /** The vendor's own verbs of that type, if it has them. */
    default <T> Optional<T> extension(Class<T> type) {
        return Optional.empty();
    }

    void close();
}
