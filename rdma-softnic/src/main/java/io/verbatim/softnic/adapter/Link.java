package io.verbatim.softnic.adapter;

import io.verbatim.AddressVector;
import io.verbatim.Capabilities;
import io.verbatim.ConnectionOptions;
import io.verbatim.Port;
import io.verbatim.softnic.fault.Carrier;
import io.verbatim.spi.ConnectionDriver;
import io.verbatim.spi.ConnectionEvents;
import io.verbatim.spi.DeviceDriver;
import io.verbatim.spi.ListenerDriver;
import io.verbatim.spi.ListenerEvents;
import io.verbatim.spi.QueuePairDriver;
import java.lang.foreign.Arena;
import java.net.InetSocketAddress;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Carries one adapter's messages and connection requests, and gives it its addresses. Thread-safe. */
public interface Link {
    /** Takes from a device's capabilities what the link cannot carry, and sets the limits of private data. */
    Capabilities restrict(Capabilities offered);

    default Carrier carrier() {
        return Carrier.MESSAGES;
    }

    /** The adapter's only port, apart from injected faults. */
    Port port();

    /** The Ethernet address of the next hop, with the first byte in bits 47 to 40. */
    long macOf(AddressVector path);

    /** Zeroed, page-aligned memory for a region, which lives as long as the arena; null if ordinary memory must do. */
    default @Nullable SharedMemory allocate(long bytes, Arena arena) {
        return null;
    }

    /** Makes the link's side of a new queue pair. */
    Channel attach(SoftQueuePair queuePair);

    /** See {@link DeviceDriver#listen}. */
    ListenerDriver listen(InetSocketAddress address, int backlog, ListenerEvents events);

    /** See {@link DeviceDriver#connect}, and {@link ManagedQueuePair} for moving the states. */
    ConnectionDriver connect(QueuePairDriver queuePair, InetSocketAddress peer, ConnectionOptions options,
            ConnectionEvents events);

    /**
     * Lends the link a thread that has polled in vain, and holds no lock of the adapter. It must not block.
     *
     * @return whether there may be new completions
     */
    default boolean progress() {
        return false;
    }

    /** Says that a thread which may have been calling {@link #progress} is about to sleep. */
    default void expectSleep() {
    }

    /** Follows the first injected fault: from now on, no message may pass the device without its knowledge. */
    default void expectFaults() {
    }

    /** The link's own counts, beside those of {@link Counter}. */
    default Map<String, Long> counters() {
        return Map.of();
    }

    void close();
}
