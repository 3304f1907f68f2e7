package io.verbatim;

import io.verbatim.VerbsException.Reason;
import io.verbatim.config.CoreOptions;
import io.verbatim.observe.Jfr;
import io.verbatim.observe.Jmx;
import io.verbatim.spi.DeviceDriver;
import io.verbatim.spi.Provider;
import io.verbatim.spi.Settings;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An open device ({@code ibv_context}), from {@link Rdma#open()}. Closing it closes everything that it made.
 *
 * <p>The caller owns it. Thread-safe. Making an object throws {@code INVALID_ARGUMENT} beyond a {@link Limit},
 * {@code EXHAUSTED} when a pool is used up, {@code UNSUPPORTED} for what the device lacks, and {@code CLOSED} once it
 * is closed.
 */
public final class Device implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Device.class);
    private static final int KEPT_EVENTS = 4096;
    private static final int DEFAULT_BACKLOG = 1024;

    final ControlLock control = new ControlLock();
    final Mailbox<AsyncEvent> events = new Mailbox<>(KEPT_EVENTS);
    final DeviceDriver driver;
    final Lifetime lifetime;
    final LocalPort localPort;
    private final DeviceInfo info;
    private final Capabilities capabilities;
    private final AtomicBoolean droppedEvents = new AtomicBoolean();
    /** Guarded by the control lock. */
    private @Nullable Runnable beanRemoval;

    private Device(Provider provider, DeviceInfo info, Settings settings) {
        this.info = info;
        localPort = new LocalPort(this, provider.kind(), settings);
        driver = provider.open(info, settings, (type, port) -> raise(new AsyncEvent(type, this, port)));
        lifetime = new Lifetime(control, this, Lifetime.Stage.DEVICE, this::release);
        try {
            capabilities = driver.capabilities();
        } catch (RuntimeException failure) {
            lifetime.close();
            throw failure;
        }
    }

    static Device open(Provider provider, DeviceInfo info, Settings settings) {
        Device device = new Device(provider, info, settings);
        device.control.run(() -> device.beanRemoval = Jmx.publish(device, settings.get(CoreOptions.JMX)));
        return device;
    }

    /** Its name, provider and addresses, as they were when it was opened. */
    public DeviceInfo info() {
        return info;
    }

    public Capabilities capabilities() {
        return capabilities;
    }

    /** The ports as they are now. */
    public List<Port> ports() {
        return lifetime.call(driver::ports);
    }

    /** The port that is used unless another is named: {@code verbatim.port-number}, else the first active one. */
    public Port defaultPort() {
        return localPort.port();
    }

    /** The path from the default port to a remote queue pair's port, with a source GID that suits it. */
    public AddressVector pathTo(QueuePairAddress remote) {
        return localPort.pathTo(remote);
    }

    /** {@code ibv_alloc_pd}. */
    public ProtectionDomain allocateDomain() {
        return lifetime.call(() -> new ProtectionDomain(this));
    }

    /** {@code ibv_create_cq}, with room for {@code capacity} completions. */
    public CompletionQueue createCompletionQueue(int capacity) {
        return createCompletionQueue(CompletionQueueSpec.ofCapacity(capacity));
    }

    public CompletionQueue createCompletionQueue(CompletionQueueSpec spec) {
        requireWithin(Limit.COMPLETIONS, "The completion queue's capacity", spec.capacity());
        return lifetime.call(() -> new CompletionQueue(this, spec));
    }

    /**
     * Listens on a free port of the device's {@linkplain DeviceInfo#addresses() first address}, to which peers can
     * connect as {@link Listener#address()} gives it. Throws with the reason {@code UNAVAILABLE} if there is none.
     */
    public Listener listen() {
        localPort.activePort();
        InetAddress first = info.addresses().stream().findFirst().orElseThrow(() -> new VerbsException(
                Reason.UNAVAILABLE,
                "Device " + this + " has no IP address to listen on. Give its network interface one."));
        return listen(new InetSocketAddress(first, 0));
    }

    /** {@code rdma_listen}, with a backlog of 1024. Port 0 takes any free one. */
    public Listener listen(InetSocketAddress address) {
        return listen(address, DEFAULT_BACKLOG);
    }

    /** Listens with room for {@code backlog} requests that wait to be taken; further ones are rejected. */
    public Listener listen(InetSocketAddress address, int backlog) {
        requireConnectable(address);
        Require.range("The backlog", backlog, 1, Integer.MAX_VALUE);
        return lifetime.call(() -> new Listener(this, address, backlog));
    }

    /**
     * Takes the oldest asynchronous event ({@code ibv_get_async_event}). The newest 4096 are kept.
     *
     * @return empty if none came in time
     */
    public Optional<AsyncEvent> awaitEvent(Duration timeout) throws InterruptedException {
        return events.await(timeout);
    }

    /** The pools that queue pairs and other objects draw on, as they are now. */
    public List<ResourcePool> pools() {
        return lifetime.call(driver::pools);
    }

    /** Event counts since it was opened. The names differ between providers. */
    public Map<String, Long> counters() {
        return lifetime.call(driver::counters);
    }

    /** The vendor's own verbs of that type, if this device has them. */
    public <T> Optional<T> extension(Class<T> type) {
        return lifetime.call(() -> driver.extension(type));
    }

    @Override
    public void close() {
        lifetime.close();
    }

    @Override
    public String toString() {
        return info.toString();
    }

    void raise(AsyncEvent event) {
        LOG.debug("Event {}", event);
        Jfr.raised(this, event);
        while (!events.offer(event) && events.endCause() == null) {
            if (events.poll() != null && !droppedEvents.getAndSet(true)) {
                LOG.warn("Nothing takes the asynchronous events of {}, so the oldest are dropped.", this);
            }
        }
    }

    void require(Feature feature) {
        if (!capabilities.supports(feature)) {
            throw Failures.unsupported(this, feature.name());
        }
    }

    void requireWithin(Limit limit, String name, long value) {
        if (value > capabilities.limit(limit)) {
            throw Require.invalid(name + " is " + value + ", but " + this + " allows at most "
                    + capabilities.limit(limit) + " (Limit." + limit + ").");
        }
    }

    void requireOwn(Object object, Device itsDevice) {
        if (!equals(itsDevice)) {
            throw Require.invalid("Cannot use " + object + " here: it belongs to another open device.");
        }
    }

    void requireConnectable(InetSocketAddress address) {
        require(Feature.CONNECTION_MANAGEMENT);
        if (address.isUnresolved()) {
            throw new VerbsException(Reason.UNREACHABLE, "The host name " + address.getHostString()
                    + " has no address. Check its spelling, or give an IP address.");
        }
    }

    private void release() {
        if (beanRemoval != null) {
            beanRemoval.run();
        }
        events.end(Failures.closed(this));
        driver.close();
    }
}
