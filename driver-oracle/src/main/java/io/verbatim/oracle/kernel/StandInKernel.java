package io.verbatim.oracle.kernel;

import io.verbatim.Access;
import io.verbatim.AddressVector;
import io.verbatim.Operation;
import io.verbatim.Port;
import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairState;
import io.verbatim.oracle.text.Trace;
import io.verbatim.spi.CompletionQueueOwner;
import io.verbatim.spi.DeviceDriver;
import io.verbatim.spi.DeviceEvents;
import io.verbatim.spi.QueueOwner;
import io.verbatim.spi.linux.Errno;
import io.verbatim.spi.linux.VerbsCodes;
import io.verbatim.uverbs.DeviceAttributes;
import io.verbatim.uverbs.DeviceIdentity;
import io.verbatim.uverbs.Mmio;
import io.verbatim.uverbs.VendorData;
import io.verbatim.uverbs.kernel.DmaBuffer;
import io.verbatim.uverbs.kernel.Drivers;
import io.verbatim.uverbs.kernel.Uverbs;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The twin of the oracle's {@code uverbs.c}: gives a Java driver the replies that the stock one gets. One thread. */
public final class StandInKernel implements Uverbs {
    private static final int DOMAIN_NUMBER = 0x17;
    private static final int FIRST_WINDOW_KEY = 0x5a6b00;

    private final StandIn device;
    private final Vendor vendor;
    private final Pages pages;
    private final Adapter adapter;
    private final @Nullable MemorySegment data;
    private int regions;
    private int windows;
    private int addressHandles;

    private StandInKernel(StandIn device, Pages pages, @Nullable MemorySegment data) {
        this.device = device;
        this.vendor = device.newVendor();
        this.pages = pages;
        this.adapter = new Adapter(vendor);
        this.data = data;
    }

    /** A kernel that shows {@code watcher} all the memory and registers of the driver, and the region {@code data}. */
    public static StandInKernel tracing(StandIn device, Trace trace, Watcher watcher) {
        MemorySegment data = DataWindow.allocate();
        watcher.watch("data", data);
        return new StandInKernel(device, new Pages(trace, watcher), data);
    }

    /** A kernel that records nothing, and whose register pages are plain memory behind the hardware's code path. */
    public static StandInKernel plain(StandIn device) {
        return new StandInKernel(device, new Pages(new Trace(_ -> {
        }), null), null);
    }

    public Adapter adapter() {
        return adapter;
    }

    public Vendor vendor() {
        return vendor;
    }

    /** Starts the device's driver on this kernel. */
    public DeviceDriver openDriver(DeviceEvents events) {
        return Drivers.open(device.type().findProvider(), this, device.settings(device.configuration()), events);
    }

    @Override
    public DeviceIdentity identity() {
        return Answers.identity(device);
    }

    @Override
    public void getContext(VendorData vendorData, DeviceEvents events) {
        run("get_context", vendorData, vendor::getContext);
    }

    @Override
    public DeviceAttributes queryDevice(VendorData vendorData) {
        return Answers.attributes(device, vendor.operations().contains(Operation.BIND_WINDOW));
    }

    @Override
    public List<Port> ports() {
        return List.of(Answers.port(device));
    }

    @Override
    public DmaBuffer allocateDma(long bytes) {
        return pages.allocateDma(bytes);
    }

    @Override
    public DmaBuffer mapMemory(long offset, long length) {
        return pages.mapMemory(offset, length);
    }

    @Override
    public Mmio mapRegisters(long offset, long length) {
        return pages.mapRegisters(offset, length);
    }

    @Override
    public int allocateDomain(VendorData vendorData) {
        // For all four vendors the private reply starts with the domain's number.
        run("alloc_pd", vendorData, command -> command.give32("pdn", 0, DOMAIN_NUMBER));
        return 0;
    }

    @Override
    public Region registerMemory(int domain, MemorySegment memory, Set<Access> access) {
        int handle = regions++;
        return new Region(handle, regions << Byte.SIZE, regions << Byte.SIZE);
    }

    @Override
    public Optional<AddressWindow> unregisteredWindow() {
        return Optional.ofNullable(data).map(memory -> new AddressWindow(DataWindow.ADDRESS, memory));
    }

    @Override
    public Window allocateWindow(int domain, VendorData vendorData) {
        int key = FIRST_WINDOW_KEY + (windows << Byte.SIZE);
        run("alloc_mw", vendorData, command -> command.note("rkey", key));
        return new Window(windows++, key);
    }

    @Override
    public int createAddressHandle(int domain, AddressVector path, VendorData vendorData) {
        run("create_ah", vendorData, vendor::createAh);
        return addressHandles++;
    }

    @Override
    public Neighbour resolveNeighbour(int domain, AddressVector path) {
        return new Neighbour(Command.NEIGHBOUR_MAC, OptionalInt.empty());
    }

    @Override
    public CreatedCompletionQueue createCompletionQueue(int entries, CompletionQueueOwner owner,
            VendorData vendorData) {
        KernelCq cq = new KernelCq(adapter.cqs.size(), owner);
        run("create_cq", vendorData, command -> {
            vendor.createCq(cq, entries, command);
            command.note("cqe", cq.ring.count() - 1);
        });
        adapter.cqs.add(cq);
        return new CreatedCompletionQueue(adapter.cqs.size() - 1, cq.ring.count() - 1);
    }

    @Override
    public CreatedQueuePair createQueuePair(QueuePairRequest request, QueueOwner owner, VendorData vendorData) {
        OptionalInt shared = request.sharedReceives();
        KernelQp qp = new KernelQp(adapter.qps.size(), request.type(), request.sizes(),
                adapter.cqs.get(request.sendCompletions()), adapter.cqs.get(request.receiveCompletions()),
                shared.isPresent() ? adapter.srqs.get(shared.getAsInt()) : null);
        run("create_qp", vendorData, command -> {
            vendor.createQp(qp, command);
            command.note("qpn", qp.number);
            command.note("max_send_wr", qp.sizes.sendDepth());
            command.note("max_recv_wr", qp.sizes.receiveDepth());
            command.note("max_send_sge", qp.sizes.sendBuffers());
            command.note("max_recv_sge", qp.sizes.receiveBuffers());
            command.note("max_inline_data", qp.sizes.inlineBytes());
        });
        adapter.qps.add(qp);
        return new CreatedQueuePair(qp.id, qp.number, qp.sizes);
    }

    @Override
    public void modifyQueuePair(int handle, QueuePairChange change, VendorData vendorData) {
        KernelQp qp = adapter.qps.get(handle);
        qp.state = change.state();
        pages.trace.print("request modify_qp " + qp.name + " state=" + VerbsCodes.state(qp.state));
        if (qp.state == QueuePairState.RESET) {
            qp.retired = 0;
            qp.received = 0;
        }
    }

    @Override
    public QueuePairState queryQueuePair(int handle) {
        return adapter.qps.get(handle).state;
    }

    @Override
    public CreatedSharedReceiveQueue createSharedReceiveQueue(int domain, int depth, int buffers, QueueOwner owner,
            VendorData vendorData) {
        KernelSrq srq = new KernelSrq(adapter.srqs.size(), depth, buffers);
        run("create_srq", vendorData, command -> {
            vendor.createSrq(srq, command);
            command.note("max_wr", srq.depth);
            command.note("max_sge", srq.buffers);
        });
        adapter.srqs.add(srq);
        return new CreatedSharedReceiveQueue(adapter.srqs.size() - 1, srq.depth, srq.buffers);
    }

    @Override
    public void armSharedReceiveQueue(int handle, int limit, VendorData vendorData) {
        throw Errno.failure(Errno.EOPNOTSUPP, "arm a shared receive queue");
    }

    @Override
    public void destroyCompletionQueue(int handle) {
        destroyQueue("cq", handle);
    }

    @Override
    public void destroyQueuePair(int handle) {
        destroyQueue("qp", handle);
    }

    @Override
    public void destroySharedReceiveQueue(int handle) {
        destroyQueue("srq", handle);
    }

    // The kernel keeps nothing of domains, regions, windows and address handles.

    @Override
    public void freeDomain(int handle) {
    }

    @Override
    public void deregisterMemory(int handle) {
    }

    @Override
    public void freeWindow(int handle) {
    }

    @Override
    public void destroyAddressHandle(int handle) {
    }

    @Override
    public void close() {
        pages.close();
    }

    private void destroyQueue(String kind, int handle) {
        if (pages.watcher != null) {
            pages.watcher.stopWatching(kind + handle);
        }
        pages.trace.print("request destroy_" + kind + " " + kind + handle);
    }

    private void run(String name, VendorData vendorData, Consumer<Command> body) {
        Command command = new Command(name, vendorData, pages);
        body.accept(command);
        command.finish();
    }
}
