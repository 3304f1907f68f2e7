package io.verbatim.uverbs.linux;

import io.verbatim.Access;
import io.verbatim.AddressVector;
import io.verbatim.ConnectionOptions;
import io.verbatim.Gid;
import io.verbatim.Port;
import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairState;
import io.verbatim.spi.CompletionQueueOwner;
import io.verbatim.spi.ConnectionDriver;
import io.verbatim.spi.ConnectionEvents;
import io.verbatim.spi.DeviceEvents;
import io.verbatim.spi.ListenerDriver;
import io.verbatim.spi.ListenerEvents;
import io.verbatim.spi.QueueOwner;
import io.verbatim.spi.QueuePairDriver;
import io.verbatim.spi.Settings;
import io.verbatim.uverbs.DeviceAttributes;
import io.verbatim.uverbs.DeviceIdentity;
import io.verbatim.uverbs.DeviceMatch;
import io.verbatim.uverbs.IoctlMethod;
import io.verbatim.uverbs.Mmio;
import io.verbatim.uverbs.VendorData;
import io.verbatim.uverbs.kernel.DmaBuffer;
import io.verbatim.uverbs.kernel.Uverbs;
import io.verbatim.uverbs.linux.DeviceAbi.CreateChannel;
import io.verbatim.uverbs.linux.DeviceAbi.CreateChannelReply;
import io.verbatim.uverbs.linux.DeviceAbi.GetContext;
import io.verbatim.uverbs.linux.DeviceAbi.GetContextReply;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An open device of Linux. It owns the files and the event thread, and passes each command to the class for it. */
final class LinuxUverbs implements Uverbs {
    /** What exists once the kernel has made the context. */
    private record Context(EventRouter router, int completionEvents, ConnectionManager connections) {
    }

    private final SysfsDevice device;
    private final DeviceMatch match;
    private final Settings settings;
    private final int pageSize = Libc.pageSize();
    private final CommandChannel channel;
    private final DeviceQueries queries;
    private final MemoryCommands memory;
    private final QueueCommands queues;
    private final PostponedDestroys postponed = new PostponedDestroys();
    private final Deque<Runnable> closers = new ArrayDeque<>();
    private volatile @Nullable Context context;

    LinuxUverbs(SysfsDevice device, DeviceMatch match, Settings settings) {
        this.device = device;
        this.match = match;
        this.settings = settings;
        channel = new CommandChannel(device, match.driverId());
        closers.push(channel::close);
        queries = new DeviceQueries(channel, device);
        memory = new MemoryCommands(channel, device);
        queues = new QueueCommands(channel, device, postponed);
    }

    @Override
    public DeviceIdentity identity() {
        return device.identity();
    }

    @Override
    public int pageSize() {
        return pageSize;
    }

    @Override
    public synchronized void getContext(VendorData data, DeviceEvents events) {
        MemorySegment reply = GetContextReply.STRUCT.create();
        channel.check(channel.send(DeviceAbi.IB_USER_VERBS_CMD_GET_CONTEXT, GetContext.STRUCT.create(), reply, data),
                "make a context");
        int asyncEvents = adoptEventFile(GetContextReply.ASYNC_FD.get(reply));
        reply = CreateChannelReply.STRUCT.create();
        channel.check(channel.send(DeviceAbi.IB_USER_VERBS_CMD_CREATE_COMP_CHANNEL, CreateChannel.STRUCT.create(),
                reply, VendorData.NONE), "create a completion channel");
        int completionEvents = adoptEventFile(CreateChannelReply.FD.get(reply));

        EventRouter router = new EventRouter(events);
        EventLoop loop = new EventLoop(device.name());
        ConnectionManager connections = new ConnectionManager(device, settings, queries, loop, router::deviceFailed);
        closers.push(connections::close);
        closers.push(loop::close);
        loop.watch(asyncEvents, router.asyncEvents(asyncEvents));
        loop.watch(completionEvents, router.completionEvents(completionEvents));
        loop.start();
        if (match.isSoftware()) {
            connections.watchForRemoval();
        }
        context = new Context(router, completionEvents, connections);
    }

    @Override
    public DeviceAttributes queryDevice(VendorData data) {
        return queries.attributes(data);
    }

    @Override
    public List<Port> ports() {
        return queries.ports();
    }

    @Override
    public boolean isEthernet(int port) {
        return device.isEthernet(port);
    }

    @Override
    public void invoke(IoctlMethod method) {
        int errno = channel.invoke(method);
        if (errno != 0) {
            channel.check(errno, "call " + method);
        }
    }

    @Override
    public DmaBuffer allocateDma(long bytes) {
        return Mappings.anonymous(bytes);
    }

    @Override
    public DmaBuffer mapMemory(long offset, long length) {
        return Mappings.memory(channel, offset, length);
    }

    @Override
    public Mmio mapRegisters(long offset, long length) {
        return Mappings.registers(channel, offset, length);
    }

    @Override
    public int allocateDomain(VendorData data) {
        return memory.allocateDomain(data);
    }

    @Override
    public void freeDomain(int handle) {
        memory.freeDomain(handle);
    }

    @Override
    public MemorySegment allocateMemory(int domain, long bytes, Arena arena) {
        return Mappings.anonymous(bytes, arena);
    }

    @Override
    public Region registerMemory(int domain, MemorySegment segment, Set<Access> access) {
        return memory.register(domain, segment, access);
    }

    @Override
    public void deregisterMemory(int handle) {
        memory.deregister(handle);
    }

    @Override
    public Window allocateWindow(int domain, VendorData data) {
        return memory.allocateWindow(domain, data);
    }

    @Override
    public void freeWindow(int handle) {
        memory.freeWindow(handle);
        postponed.retry();
    }

    @Override
    public int createAddressHandle(int domain, AddressVector path, VendorData data) {
        return memory.createAddressHandle(domain, path, data);
    }

    @Override
    public void destroyAddressHandle(int handle) {
        memory.destroyAddressHandle(handle);
    }

    @Override
    public Neighbour resolveNeighbour(int domain, AddressVector path) {
        // Making an address handle has the kernel check the path and ask the network, which fills its neighbour table.
        memory.destroyAddressHandle(memory.createAddressHandle(domain, path, VendorData.NONE));
        Gid source = ports().stream().filter(port -> port.number() == path.port())
                .flatMap(port -> port.gids().stream()).filter(entry -> entry.index() == path.sourceGidIndex())
                .findFirst().orElseThrow(() -> Neighbours.unresolved(path)).gid();
        return Neighbours.resolve(path, source, device.interfaceIndex(path.port(), path.sourceGidIndex()));
    }

    @Override
    public CreatedCompletionQueue createCompletionQueue(int entries, CompletionQueueOwner owner, VendorData data) {
        Context open = context();
        return open.router.create(owner,
                token -> queues.createCompletionQueue(entries, open.completionEvents, token, data),
                CreatedCompletionQueue::handle);
    }

    @Override
    public Runnable prepareArm(int handle, boolean solicitedOnly) {
        return queues.prepareArm(handle, solicitedOnly);
    }

    @Override
    public void destroyCompletionQueue(int handle) {
        queues.destroyCompletionQueue(handle);
        context().router.destroyed(handle);
    }

    @Override
    public CreatedQueuePair createQueuePair(QueuePairRequest request, QueueOwner owner, VendorData data) {
        return context().router.create(owner, token -> queues.createQueuePair(request, token, data),
                CreatedQueuePair::handle);
    }

    @Override
    public void modifyQueuePair(int handle, QueuePairChange change, VendorData data) {
        queues.modifyQueuePair(handle, change, data);
    }

    @Override
    public QueuePairState queryQueuePair(int handle) {
        return queues.prepareStateQuery(handle).get();
    }

    @Override
    public Runnable prepareSendDoorbell(int handle) {
        return queues.prepareSendDoorbell(handle);
    }

    @Override
    public Supplier<QueuePairState> prepareStateQuery(int handle) {
        return queues.prepareStateQuery(handle);
    }

    @Override
    public void destroyQueuePair(int handle) {
        queues.destroyQueuePair(handle);
        context().router.destroyed(handle);
    }

    @Override
    public CreatedSharedReceiveQueue createSharedReceiveQueue(int domain, int depth, int buffers, QueueOwner owner,
            VendorData data) {
        return context().router.create(owner,
                token -> queues.createSharedReceiveQueue(domain, depth, buffers, token, data),
                CreatedSharedReceiveQueue::handle);
    }

    @Override
    public void armSharedReceiveQueue(int handle, int limit, VendorData data) {
        queues.armSharedReceiveQueue(handle, limit, data);
    }

    @Override
    public void destroySharedReceiveQueue(int handle) {
        queues.destroySharedReceiveQueue(handle);
        context().router.destroyed(handle);
    }

    @Override
    public ListenerDriver listen(InetSocketAddress address, int backlog, ListenerEvents events) {
        return context().connections.listen(address, backlog, events);
    }

    @Override
    public ConnectionDriver connect(QueuePairDriver queuePair, InetSocketAddress peer, ConnectionOptions options,
            ConnectionEvents events) {
        return context().connections.connect(queuePair, peer, options, events);
    }

    @Override
    public synchronized void close() {
        while (!closers.isEmpty()) {
            closers.pop().run();
        }
    }

    /** The kernel has opened it close-on-exec. */
    private int adoptEventFile(int descriptor) {
        closers.push(() -> Libc.close(descriptor));
        channel.check(CommandChannel.errnoOf(Libc.setNonBlocking(descriptor)), "set up an event file");
        return descriptor;
    }

    private Context context() {
        return Objects.requireNonNull(context, "The driver has not made its context");
    }
}
