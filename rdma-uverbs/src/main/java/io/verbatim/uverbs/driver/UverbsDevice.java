package io.verbatim.uverbs.driver;

import io.verbatim.AddressVector;
import io.verbatim.Capabilities;
import io.verbatim.ConnectionOptions;
import io.verbatim.Feature;
import io.verbatim.GidEntry;
import io.verbatim.Limit;
import io.verbatim.Port;
import io.verbatim.QueuePairType;
import io.verbatim.ResourcePool;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.spi.CompletionQueueDriver;
import io.verbatim.spi.CompletionQueueSetup;
import io.verbatim.spi.ConnectionDriver;
import io.verbatim.spi.ConnectionEvents;
import io.verbatim.spi.DeviceDriver;
import io.verbatim.spi.DomainDriver;
import io.verbatim.spi.ListenerDriver;
import io.verbatim.spi.ListenerEvents;
import io.verbatim.spi.QueuePairDriver;
import io.verbatim.uverbs.DeviceAttributes;
import io.verbatim.uverbs.DeviceIdentity;
import io.verbatim.uverbs.VendorData;
import io.verbatim.uverbs.kernel.Uverbs;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A driver's open device. Domains, regions, windows, ports and connections are handled here; a vendor makes the queues.
 * Each {@code new...} method gets a creation object, and if it throws, all that it took from that is released.
 */
public abstract class UverbsDevice implements DeviceDriver {
    private final DeviceCreation creation;
    private final Uverbs uverbs;
    private final RegisteredMemory registeredMemory;
    private final @Nullable WqeTrace trace;

    protected UverbsDevice(DeviceCreation creation) {
        this.creation = creation;
        uverbs = creation.uverbs();
        registeredMemory = new RegisteredMemory(uverbs.unregisteredWindow().orElse(null));
        trace = creation.settings().trace() ? new WqeTrace(uverbs.identity().name()) : null;
    }

    /**
     * Corrects the capabilities that follow from {@link #attributes()}, and adds {@link Limit#INLINE_BYTES}. They start
     * with RC, send, write, read, and, as the kernel reports them, standard atomics, invalidation, windows, shared
     * receive queues and connection management. Except on iWARP they also have UC, UD, immediates, manual connection
     * and the SQD state.
     * Later releases add nothing to that start for which a driver needs code.
     */
    protected abstract void describe(Capabilities.Builder capabilities);

    protected abstract UverbsCompletionQueue newCompletionQueue(CompletionQueueCreation creation);

    protected abstract UverbsQueuePair newQueuePair(QueuePairCreation creation);

    /** Needed if the capabilities have {@link Feature#SHARED_RECEIVE_QUEUES}. */
    protected UverbsSharedReceiveQueue newSharedReceiveQueue(SharedReceiveQueueCreation creation) {
        throw notImplemented("shared receive queues");
    }

    /** Needed if the capabilities have {@link QueuePairType#UD}. */
    protected UverbsAddressHandle newAddressHandle(AddressHandleCreation creation) {
        throw notImplemented("address handles");
    }

    /** A new private part for {@code ALLOC_PD}; the reply is kept as {@link UverbsDomain#reply()}. */
    protected VendorData domainData() {
        return VendorData.NONE;
    }

    /** A new private part for {@code ALLOC_MW}. */
    protected VendorData windowData() {
        return VendorData.NONE;
    }

    /** Pools that the driver itself keeps, such as doorbell registers. They are listed after the kernel's. */
    protected List<ResourcePool> driverPools() {
        return List.of();
    }

    public final DeviceIdentity identity() {
        return uverbs.identity();
    }

    /** The system's page size: the alignment of DMA memory, and the unit of mapping offsets. */
    public final int pageSize() {
        return uverbs.pageSize();
    }

    /** Whether the port's link layer is Ethernet. The ports of one device may differ. */
    public final boolean isEthernet(int port) {
        return uverbs.isEthernet(port);
    }

    /** The kernel's limits; available once the context exists. */
    public final DeviceAttributes attributes() {
        return creation.attributes();
    }

    public final RegisteredMemory registeredMemory() {
        return registeredMemory;
    }

    /** Null unless {@code verbatim.trace} is on. Keep it in a final field, and test that once for each batch. */
    public final @Nullable WqeTrace trace() {
        return trace;
    }

    /** The local GID by which a global path leaves; {@code INVALID_ARGUMENT} if the port has none at that index. */
    public final GidEntry sourceGid(AddressVector path) {
        return ports().stream().filter(port -> port.number() == path.port()).flatMap(port -> port.gids().stream())
                .filter(entry -> entry.index() == path.sourceGidIndex()).findFirst()
                .orElseThrow(() -> new VerbsException(Reason.INVALID_ARGUMENT,
                        "Port %d of %s has no GID at index %d. Choose one that Device.ports() lists."
                                .formatted(path.port(), uverbs.identity().name(), path.sourceGidIndex())));
    }

    @Override
    public final Capabilities capabilities() {
        Capabilities.Builder capabilities = KernelCapabilities.of(uverbs.identity().transport(), attributes());
        describe(capabilities);
        return KernelCapabilities.withoutUnusedLimits(capabilities.build());
    }

    @Override
    public final List<Port> ports() {
        return uverbs.ports();
    }

    @Override
    public final DomainDriver allocateDomain() {
        return new UverbsDomain(this, domainData());
    }

    @Override
    public final CompletionQueueDriver createCompletionQueue(CompletionQueueSetup setup) {
        CompletionQueueCreation queue = new CompletionQueueCreation(this, setup);
        return queue.resources().build(() -> newCompletionQueue(queue));
    }

    @Override
    public final ListenerDriver listen(InetSocketAddress address, int backlog, ListenerEvents events) {
        return uverbs.listen(address, backlog, events);
    }

    @Override
    public final ConnectionDriver connect(QueuePairDriver queuePair, InetSocketAddress peer, ConnectionOptions options,
            ConnectionEvents events) {
        return uverbs.connect(queuePair, peer, options, events);
    }

    @Override
    public final List<ResourcePool> pools() {
        return Stream.concat(uverbs.pools().stream(), driverPools().stream()).toList();
    }

    /** An override adds the driver's own counts to the kernel's. */
    @Override
    public Map<String, Long> counters() {
        return uverbs.counters();
    }

    /** An override adds the vendor's own verbs, and falls back on this for the kernel's. */
    @Override
    public <T> Optional<T> extension(Class<T> type) {
        return uverbs.extension(type);
    }

    @Override
    public final void close() {
        creation.resources().close();
    }

    final Uverbs uverbs() {
        return uverbs;
    }

    final Resources newResources() {
        return creation.resources().forAnother();
    }

    private VerbsException notImplemented(String what) {
        return new VerbsException(Reason.UNSUPPORTED, "The driver of " + uverbs.identity().name() + " has no " + what
                + ". Check Device.capabilities() first.");
    }
}
