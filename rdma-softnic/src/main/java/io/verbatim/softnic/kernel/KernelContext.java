package io.verbatim.softnic.kernel;

import io.verbatim.Access;
import io.verbatim.AddressVector;
import io.verbatim.ConnectionOptions;
import io.verbatim.Port;
import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairState;
import io.verbatim.ResourcePool;
import io.verbatim.softnic.EmulatedDevice;
import io.verbatim.softnic.FaultInjector;
import io.verbatim.softnic.link.SharedDevices;
import io.verbatim.softnic.model.ContextModel;
import io.verbatim.spi.CompletionQueueOwner;
import io.verbatim.spi.ConnectionDriver;
import io.verbatim.spi.ConnectionEvents;
import io.verbatim.spi.DeviceEvents;
import io.verbatim.spi.ListenerDriver;
import io.verbatim.spi.ListenerEvents;
import io.verbatim.spi.QueueOwner;
import io.verbatim.spi.QueuePairDriver;
import io.verbatim.spi.linux.Errno;
import io.verbatim.uverbs.DeviceAttributes;
import io.verbatim.uverbs.DeviceIdentity;
import io.verbatim.uverbs.IoctlMethod;
import io.verbatim.uverbs.Mmio;
import io.verbatim.uverbs.RegisterSink;
import io.verbatim.uverbs.VendorData;
import io.verbatim.uverbs.kernel.DmaBuffer;
import io.verbatim.uverbs.kernel.Replay;
import io.verbatim.uverbs.kernel.Uverbs;
import io.verbatim.uverbs.kernel.Uverbs.CreatedCompletionQueue;
import io.verbatim.uverbs.kernel.Uverbs.CreatedQueuePair;
import io.verbatim.uverbs.kernel.Uverbs.CreatedSharedReceiveQueue;
import io.verbatim.uverbs.kernel.Uverbs.QueuePairRequest;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** One open context of an emulated device: takes the device's lock for each command, and passes it on. */
final class KernelContext implements Uverbs, Replay {
    private final SharedDevices<KernelDevice>.Lease lease;
    private final KernelDevice device;
    private final ContextServices services;
    private final MemoryCommands memory;
    private final QueueCommands queues;
    private final AtomicBoolean closed = new AtomicBoolean();
    /** Null before {@link #getContext} and after {@link #close}. Guarded by the device's monitor. */
    private @Nullable ContextModel contextModel;
    private volatile @Nullable DeviceEvents deviceEvents;

    KernelContext(SharedDevices<KernelDevice>.Lease lease) {
        this.lease = lease;
        device = lease.device();
        services = new ContextServices(device);
        memory = new MemoryCommands(device);
        queues = new QueueCommands(device);
    }

    @Override
    public DeviceIdentity identity() {
        return device.profile.identity();
    }

    @Override
    public void getContext(VendorData data, DeviceEvents events) {
        device.run(() -> {
            if (contextModel != null || closed.get()) {
                throw device.refusal(Errno.EINVAL, "get a context", "this file has had one already");
            }
            contextModel = device.model().openContext(services, data);
            deviceEvents = events;
            device.adapter.injector().subscribe(events);
        });
    }

    @Override
    public DeviceAttributes queryDevice(VendorData data) {
        device.run(() -> model().queryDevice(data));
        return device.attributes();
    }

    @Override
    public List<Port> ports() {
        return List.of(device.adapter.injector().port());
    }

    @Override
    public void invoke(IoctlMethod method) {
        device.run(() -> model().invoke(method));
    }

    @Override
    public DmaBuffer allocateDma(long bytes) {
        return services.allocate(bytes, pageSize());
    }

    @Override
    public DmaBuffer mapMemory(long offset, long length) {
        requireMappable(offset, length);
        return new DmaBuffer(device.call(() -> model().mapMemory(offset, length)), () -> unmap(offset));
    }

    @Override
    public Mmio mapRegisters(long offset, long length) {
        requireMappable(offset, length);
        RegisterSink registers = device.call(() -> model().mapRegisters(offset, length));
        return Mmio.emulated(length, device.bus.connect(registers), () -> unmap(offset));
    }

    @Override
    public int allocateDomain(VendorData data) {
        return device.call(() -> memory.allocateDomain(model(), data));
    }

    @Override
    public void freeDomain(int handle) {
        device.run(() -> memory.domains.destroy(handle));
    }

    @Override
    public MemorySegment allocateMemory(int domain, long bytes, Arena arena) {
        return device.call(() -> memory.domains.get(domain)).allocateMemory(bytes, arena);
    }

    @Override
    public Region registerMemory(int domain, MemorySegment bytes, Set<Access> access) {
        return device.call(() -> memory.register(model(), domain, bytes, bytes.address(), OptionalInt.empty(), access));
    }

    @Override
    public Region registerMemory(int domain, MemorySegment bytes, long address, int key, Set<Access> access) {
        return device.call(() -> memory.register(model(), domain, bytes, address, OptionalInt.of(key), access));
    }

    @Override
    public void deregisterMemory(int handle) {
        device.run(() -> memory.regions.destroy(handle));
    }

    @Override
    public Window allocateWindow(int domain, VendorData data) {
        return device.call(() -> memory.allocateWindow(model(), domain, data));
    }

    @Override
    public void freeWindow(int handle) {
        device.run(() -> memory.windows.destroy(handle));
    }

    @Override
    public int createAddressHandle(int domain, AddressVector path, VendorData data) {
        return device.call(() -> memory.createAddressHandle(model(), domain, path, data));
    }

    @Override
    public void destroyAddressHandle(int handle) {
        device.run(() -> memory.addressHandles.destroy(handle));
    }

    @Override
    public Neighbour resolveNeighbour(int domain, AddressVector path) {
        device.adapter.requireValid(path);
        return new Neighbour(device.adapter.link().macOf(path), OptionalInt.empty());
    }

    @Override
    public CreatedCompletionQueue createCompletionQueue(int entries, CompletionQueueOwner owner, VendorData data) {
        return device.call(() -> queues.createCompletionQueue(model(), entries, owner, data));
    }

    @Override
    public void destroyCompletionQueue(int handle) {
        device.run(() -> queues.completionQueues.destroy(handle));
    }

    @Override
    public CreatedQueuePair createQueuePair(QueuePairRequest request, QueueOwner owner, VendorData data) {
        return device
                .call(() -> queues.createQueuePair(model(), memory.domains.slot(request.domain()), request, owner,
                        data));
    }

    @Override
    public void modifyQueuePair(int handle, QueuePairChange change, VendorData data) {
        device.run(() -> queues.queuePairs.get(handle).modify(change, data));
    }

    @Override
    public QueuePairState queryQueuePair(int handle) {
        return device.call(() -> queues.queuePairs.get(handle).state());
    }

    @Override
    public void destroyQueuePair(int handle) {
        device.run(() -> queues.queuePairs.destroy(handle));
    }

    @Override
    public CreatedSharedReceiveQueue createSharedReceiveQueue(int domain, int depth, int buffers, QueueOwner owner,
            VendorData data) {
        return device
                .call(() -> queues.createSharedQueue(model(), memory.domains.slot(domain), depth, buffers, owner,
                        data));
    }

    @Override
    public void armSharedReceiveQueue(int handle, int limit, VendorData data) {
        device.run(() -> queues.armSharedQueue(handle, limit));
    }

    @Override
    public void destroySharedReceiveQueue(int handle) {
        device.run(() -> queues.sharedQueues.destroy(handle));
    }

    @Override
    public ListenerDriver listen(InetSocketAddress address, int backlog, ListenerEvents events) {
        return device.adapter.link().listen(address, backlog, events);
    }

    @Override
    public ConnectionDriver connect(QueuePairDriver queuePair, InetSocketAddress peer, ConnectionOptions options,
            ConnectionEvents events) {
        return device.adapter.link().connect(queuePair, peer, options, events);
    }

    @Override
    public List<ResourcePool> pools() {
        return device.pools();
    }

    @Override
    public Map<String, Long> counters() {
        return lease.counters();
    }

    @Override
    public <T> Optional<T> extension(Class<T> type) {
        if (type.equals(EmulatedDevice.class)) {
            return Optional.of(type.cast(device));
        }
        if (type.equals(FaultInjector.class)) {
            return Optional.of(type.cast(device.adapter.injector()));
        }
        return type.equals(Replay.class) ? Optional.of(type.cast(this)) : Optional.empty();
    }

    @Override
    public void mapDma(long address, MemorySegment bytes) {
        services.map(address, bytes);
    }

    @Override
    public void numberNextQueuePair(int number) {
        device.run(() -> queues.nextQueuePairNumber = OptionalInt.of(number));
    }

    @Override
    public void modifyInKernel(int queuePair, QueuePairChange change) {
        device.run(() -> queues.queuePairs.get(queuePair).modifyInKernel(change));
    }

    @Override
    public void close() {
        if (!closed.compareAndSet(false, true)) {
            return;
        }
        if (deviceEvents != null) {
            device.adapter.injector().unsubscribe(deviceEvents);
        }
        try {
            device.run(() -> {
                queues.destroyAll();
                memory.destroyAll();
                if (contextModel != null) {
                    contextModel.close();
                    contextModel = null;
                }
            });
        } finally {
            lease.release();
        }
    }

    private ContextModel model() {
        if (contextModel == null) {
            throw device.refusal(Errno.EINVAL, "send a command", "the file has no context yet, or is closed");
        }
        return contextModel;
    }

    private void requireMappable(long offset, long length) {
        if (offset % pageSize() != 0 || length <= 0) {
            throw device.refusal(Errno.EINVAL, "map %d bytes at offset 0x%x".formatted(length, offset),
                    "a mapping starts at a page, and is not empty");
        }
    }

    private void unmap(long offset) {
        device.run(() -> {
            if (contextModel != null) {
                contextModel.unmap(offset);
            }
        });
    }
}
