package io.verbatim.uverbs.kernel;

import io.verbatim.Access;
import io.verbatim.AddressVector;
import io.verbatim.ConnectionOptions;
import io.verbatim.Port;
import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairState;
import io.verbatim.QueuePairType;
import io.verbatim.ResourcePool;
import io.verbatim.Transport;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.spi.CompletionQueueOwner;
import io.verbatim.spi.ConnectionDriver;
import io.verbatim.spi.ConnectionEvents;
import io.verbatim.spi.DeviceDriver;
import io.verbatim.spi.DeviceEvents;
import io.verbatim.spi.DomainDriver;
import io.verbatim.spi.ListenerDriver;
import io.verbatim.spi.ListenerEvents;
import io.verbatim.spi.QueueOwner;
import io.verbatim.spi.QueuePairDriver;
import io.verbatim.spi.QueueSizes;
import io.verbatim.uverbs.DeviceAttributes;
import io.verbatim.uverbs.DeviceIdentity;
import io.verbatim.uverbs.IoctlMethod;
import io.verbatim.uverbs.Mmio;
import io.verbatim.uverbs.VendorData;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Supplier;

/**
 * One open device of a kernel: {@code /dev/infiniband/uverbsN} and its connection manager, or their emulation.
 *
 * <p>Objects are named by the kernel's handles, of which 0 is a valid one. A refused command throws
 * {@link VerbsException} with cause and remedy, and changes nothing.
 * After the device's removal, destroying an object succeeds. Any thread may call any method. Callbacks may
 * come from any thread, and one that was under way may still arrive just after its object was destroyed.
 */
public interface Uverbs extends AutoCloseable {
    /** Registered memory. */
    record Region(int handle, int localKey, int remoteKey) {
    }

    /** A type 2 window. */
    record Window(int handle, int remoteKey) {
    }

    /** A completion queue, with the {@code cqe} of the kernel's reply. */
    record CreatedCompletionQueue(int handle, int entries) {
    }

    /** The core part of {@code CREATE_QP}. Domain and queues are handles. */
    record QueuePairRequest(int domain, QueuePairType type, int sendCompletions, int receiveCompletions,
            OptionalInt sharedReceives, QueueSizes sizes, boolean signalAll) {
    }

    /** A queue pair in RESET, with the sizes of the kernel's reply. */
    record CreatedQueuePair(int handle, int number, QueueSizes sizes) {
    }

    /** A shared receive queue, with the sizes of the kernel's reply. */
    record CreatedSharedReceiveQueue(int handle, int depth, int buffers) {
    }

    /** The next hop on Ethernet. {@code mac} has the first byte in bits 47 to 40. */
    record Neighbour(long mac, OptionalInt vlan) {
    }

    /** Memory that requests name by {@code address} under any key. */
    record AddressWindow(long address, MemorySegment memory) {
    }

    DeviceIdentity identity();

    /** The system's page size: the alignment of DMA memory, and the unit of mapping offsets. */
    default int pageSize() {
        return 4096;
    }

    /** {@code GET_CONTEXT}: comes before every other command, and may be tried again after a refusal. */
    void getContext(VendorData data, DeviceEvents events);

    /** {@code QUERY_DEVICE}, in its extended form. */
    DeviceAttributes queryDevice(VendorData data);

    /** {@code QUERY_PORT} and the GID table, for each port. */
    List<Port> ports();

    /** Whether the port's link layer is Ethernet. The ports of one device may differ. */
    default boolean isEthernet(int port) {
        return identity().transport() != Transport.INFINIBAND;
    }

    /** Calls a method of the ioctl interface. */
    default void invoke(IoctlMethod method) {
        throw unsupported(method.toString());
    }

    /** Zeroed, page-aligned memory of at least one byte that private commands may name by its address. */
    DmaBuffer allocateDma(long bytes);

    /** Maps ordinary memory that the kernel offers at {@code offset}, for reading and writing. */
    DmaBuffer mapMemory(long offset, long length);

    /** Maps the registers that the kernel offers at {@code offset}, for writing only. */
    Mmio mapRegisters(long offset, long length);

    /** {@code ALLOC_PD}; returns the handle. */
    int allocateDomain(VendorData data);

    void freeDomain(int handle);

    /** See {@link DomainDriver#allocateMemory}. */
    default MemorySegment allocateMemory(int domain, long bytes, Arena arena) {
        return arena.allocate(bytes, pageSize());
    }

    /** {@code REG_MR}, at the memory's own address. */
    Region registerMemory(int domain, MemorySegment memory, Set<Access> access);

    void deregisterMemory(int handle);

    /**
     * For a stand-in kernel whose requests name memory that was never registered: where a driver that copies a payload
     * out of a completion may put it. A real or emulated kernel has none.
     */
    default Optional<AddressWindow> unregisteredWindow() {
        return Optional.empty();
    }

    /** {@code ALLOC_MW} of type 2. */
    Window allocateWindow(int domain, VendorData data);

    void freeWindow(int handle);

    /** {@code CREATE_AH}; returns the handle. */
    int createAddressHandle(int domain, AddressVector path, VendorData data);

    void destroyAddressHandle(int handle);

    /** Resolves a RoCE path, for a driver whose kernel does not return the MAC address from {@code CREATE_AH}. */
    Neighbour resolveNeighbour(int domain, AddressVector path);

    /** {@code CREATE_CQ}. {@code owner} gets its completion events and asynchronous events. */
    CreatedCompletionQueue createCompletionQueue(int entries, CompletionQueueOwner owner, VendorData data);

    /** For a device that has no register for it: prepares a {@code REQ_NOTIFY_CQ}, as {@link #prepareSendDoorbell} does. */
    default Runnable prepareArm(int handle, boolean solicitedOnly) {
        throw unsupported("arming a completion queue by command");
    }

    void destroyCompletionQueue(int handle);

    /** {@code CREATE_QP}. {@code owner} gets its asynchronous events. */
    CreatedQueuePair createQueuePair(QueuePairRequest request, QueueOwner owner, VendorData data);

    /** {@code MODIFY_QP}, in its extended form. */
    void modifyQueuePair(int handle, QueuePairChange change, VendorData data);

    /** The state from {@code QUERY_QP}. */
    QueuePairState queryQueuePair(int handle);

    /**
     * For a device whose doorbell is a system call: prepares a {@code POST_SEND} of no requests. Running it allocates
     * nothing; two threads must not run it at once.
     */
    default Runnable prepareSendDoorbell(int handle) {
        throw unsupported("posting by command");
    }

    /** Prepares {@link #queryQueuePair} for a data path, as {@link #prepareSendDoorbell} does. */
    default Supplier<QueuePairState> prepareStateQuery(int handle) {
        return () -> queryQueuePair(handle);
    }

    void destroyQueuePair(int handle);

    /** {@code CREATE_SRQ}. {@code owner} gets its asynchronous events. */
    CreatedSharedReceiveQueue createSharedReceiveQueue(int domain, int depth, int buffers, QueueOwner owner,
            VendorData data);

    /** {@code MODIFY_SRQ} of the limit alone. */
    void armSharedReceiveQueue(int handle, int limit, VendorData data);

    void destroySharedReceiveQueue(int handle);

    /** See {@link DeviceDriver#listen}. Accepting treats the queue pair as {@link #connect} does. */
    default ListenerDriver listen(InetSocketAddress address, int backlog, ListenerEvents events) {
        throw unsupported("connection management");
    }

    /**
     * See {@link DeviceDriver#connect}. The queue pair is known by its {@link QueuePairDriver#number()}. As under
     * librdmacm, its states are moved through {@link QueuePairDriver#modify}, which takes no lock and comes back as
     * {@link #modifyQueuePair}, so that the driver sees each change. Only on iWARP does the kernel move it by itself.
     */
    default ConnectionDriver connect(QueuePairDriver queuePair, InetSocketAddress peer, ConnectionOptions options,
            ConnectionEvents events) {
        throw unsupported("connection management");
    }

    /** The kernel's pools, where it can see them; Linux cannot. */
    default List<ResourcePool> pools() {
        return List.of();
    }

    /** See {@link DeviceDriver#counters}. */
    default Map<String, Long> counters() {
        return Map.of();
    }

    /** What the kernel offers applications, such as fault injection. Drivers only pass it on. */
    default <T> Optional<T> extension(Class<T> type) {
        return Optional.empty();
    }

    /** Destroys what is left of the context. Buffers and register pages are closed by their owners first. */
    @Override
    void close();

    private VerbsException unsupported(String what) {
        return new VerbsException(Reason.UNSUPPORTED,
                "The kernel of " + identity().name() + " does not offer " + what + ".");
    }
}
