package io.verbatim;

import io.verbatim.spi.DomainDriver;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.OptionalLong;

/**
 * A protection domain ({@code ibv_pd}): its queue pairs can reach its memory and no other. Owns what it makes.
 *
 * <p>Its device owns it. Thread-safe. It fails as {@link Device} does; registering past the locked-memory limit throws
 * {@code EXHAUSTED}, and connecting throws the connection's {@link Connection#endCause() cause}.
 */
public final class ProtectionDomain implements AutoCloseable {
    final DomainDriver driver;
    final Lifetime lifetime;
    private final Device device;

    ProtectionDomain(Device device) {
        this.device = device;
        driver = device.driver.allocateDomain();
        lifetime = device.lifetime.dependent(this, Lifetime.Stage.DOMAIN, driver::close);
    }

    public Device device() {
        return device;
    }

    /** Allocates zeroed, page-aligned memory and registers it. The region owns the memory. */
    public MemoryRegion allocate(long bytes, Access... access) {
        return Registrations.allocate(this, bytes, Registrations.rights(access));
    }

    /** Maps a whole file and registers it; see {@link #map(Path, long, long, Access...)}. */
    public MemoryRegion map(Path file, Access... access) {
        return Registrations.map(this, file, 0, OptionalLong.empty(), Registrations.rights(access));
    }

    /**
     * Maps part of an existing file and registers it. The region owns the mapping, which is read-only unless
     * {@code access} has {@link Access#LOCAL_WRITE}. The file never grows. An empty file or part gives a region of
     * size 0, which pins a page like any other.
     */
    public MemoryRegion map(Path file, long offset, long length, Access... access) {
        return Registrations.map(this, file, offset, OptionalLong.of(length), Registrations.rights(access));
    }

    /**
     * Registers the caller's native memory ({@code ibv_reg_mr}); heap and thread-confined segments are refused.
     * <b>Close the region before the memory's arena.</b> Otherwise a software device gives error completions, but an
     * adapter goes on reading and writing pages that the process has given up.
     */
    public MemoryRegion registerUnsafe(MemorySegment memory, Access... access) {
        return Registrations.register(this, memory, Registrations.rights(access));
    }

    /** Allocates an unbound type 2 window ({@code ibv_alloc_mw}). Needs {@link Operation#BIND_WINDOW}. */
    public MemoryWindow allocateWindow() {
        if (!device.capabilities().supports(Operation.BIND_WINDOW)) {
            throw Failures.unsupported(device, "memory windows");
        }
        return lifetime.call(() -> new MemoryWindow(this));
    }

    /** {@code ibv_create_ah}. Needs {@link QueuePairType#UD}. */
    public AddressHandle createAddressHandle(AddressVector path) {
        if (!device.capabilities().supports(QueuePairType.UD)) {
            throw Failures.unsupported(device, "datagrams, and so no address handles");
        }
        return lifetime.call(() -> new AddressHandle(this, path));
    }

    /** {@code ibv_create_srq}, for {@code depth} receives of up to {@code buffers} buffers each. */
    public SharedReceiveQueue createSharedReceiveQueue(int depth, int buffers) {
        device.require(Feature.SHARED_RECEIVE_QUEUES);
        device.requireWithin(Limit.SHARED_RECEIVE_DEPTH, "The depth",
                Require.range("The depth", depth, 1, Integer.MAX_VALUE));
        device.requireWithin(Limit.SHARED_RECEIVE_BUFFERS, "The number of buffers",
                Require.range("The number of buffers", buffers, 1, Integer.MAX_VALUE));
        return lifetime.call(() -> new SharedReceiveQueue(this, depth, buffers));
    }

    /** Creates a queue pair in RESET ({@code ibv_create_qp}), to be connected by hand. */
    public QueuePair createQueuePair(QueuePairSpec spec) {
        return lifetime.call(() -> new QueuePair(this, spec, false));
    }

    /** Like {@link #prepare(InetSocketAddress, QueuePairSpec, ConnectionOptions)}, with the default options. */
    public Connection prepare(InetSocketAddress peer, QueuePairSpec spec) {
        return prepare(peer, spec, ConnectionOptions.defaults());
    }

    /**
     * Makes a connection and its queue pair without contacting the peer, so that receives can be posted first. Go on
     * with {@link Connection#start()} or {@link Connection#establish()}.
     */
    public Connection prepare(InetSocketAddress peer, QueuePairSpec spec, ConnectionOptions options) {
        device.requireConnectable(peer);
        Require.range("The peer's port", peer.getPort(), 1, 0xffff);
        device.requireWithin(Limit.CONNECT_DATA_BYTES, "The private data's length", options.privateData().length);
        return lifetime.call(() -> new Connection(this, spec, options, peer, null));
    }

    /** Connects with the default options. */
    public Connection connect(InetSocketAddress peer, QueuePairSpec spec) throws InterruptedException {
        return connect(peer, spec, ConnectionOptions.defaults());
    }

    /** Connects and waits ({@code rdma_connect}). A failure leaves nothing open. */
    public Connection connect(InetSocketAddress peer, QueuePairSpec spec, ConnectionOptions options)
            throws InterruptedException {
        return prepare(peer, spec, options).establishOrClose();
    }

    /** Connects with the default options and that timeout. */
    public Connection connect(InetSocketAddress peer, QueuePairSpec spec, Duration timeout)
            throws InterruptedException {
        return connect(peer, spec, ConnectionOptions.defaults().withTimeout(timeout));
    }

    @Override
    public void close() {
        lifetime.close();
    }

    @Override
    public String toString() {
        return "a protection domain of " + device;
    }

    void requireOwn(Object object, ProtectionDomain itsDomain) {
        if (!equals(itsDomain)) {
            throw Require.invalid("Cannot use " + object + " here: it belongs to another protection domain.");
        }
    }
}
