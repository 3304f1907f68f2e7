package io.verbatim.uverbs.driver;

import io.verbatim.Access;
import io.verbatim.AddressVector;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.spi.AddressHandleDriver;
import io.verbatim.spi.DomainDriver;
import io.verbatim.spi.QueuePairDriver;
import io.verbatim.spi.QueuePairSetup;
import io.verbatim.spi.RegionDriver;
import io.verbatim.spi.SharedReceiveQueueDriver;
import io.verbatim.spi.SharedReceiveQueueSetup;
import io.verbatim.spi.WindowDriver;
import io.verbatim.uverbs.VendorData;
import io.verbatim.uverbs.kernel.Uverbs;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Set;

/** A protection domain of any driver, with its regions and windows. A driver only reads it; the core calls the rest. */
public final class UverbsDomain implements DomainDriver {
    private final UverbsDevice device;
    private final Uverbs uverbs;
    private final int handle;
    private final MemorySegment reply;

    UverbsDomain(UverbsDevice device, VendorData data) {
        this.device = device;
        uverbs = device.uverbs();
        handle = uverbs.allocateDomain(data);
        reply = data.reply();
    }

    /** The kernel's handle. */
    public int handle() {
        return handle;
    }

    /** The private reply to {@code ALLOC_PD}, which usually has the device's number for the domain. */
    public MemorySegment reply() {
        return reply;
    }

    @Override
    public MemorySegment allocateMemory(long bytes, Arena arena) {
        return uverbs.allocateMemory(handle, bytes, arena);
    }

    @Override
    public RegionDriver register(MemorySegment memory, Set<Access> access) {
        Uverbs.Region region = uverbs.registerMemory(handle, memory, access);
        if (access.contains(Access.LOCAL_WRITE)) {
            device.registeredMemory().add(region.localKey(), this, memory);
        }
        return new Region(device, region);
    }

    @Override
    public WindowDriver allocateWindow() {
        return new Window(uverbs, uverbs.allocateWindow(handle, device.windowData()));
    }

    @Override
    public QueuePairDriver createQueuePair(QueuePairSetup setup) {
        QueuePairCreation creation = new QueuePairCreation(device, this, setup);
        return creation.resources().build(() -> device.newQueuePair(creation));
    }

    @Override
    public AddressHandleDriver createAddressHandle(AddressVector path) {
        if (path.gid().isEmpty() && uverbs.isEthernet(path.port())) {
            throw new VerbsException(Reason.INVALID_ARGUMENT, "Port " + path.port()
                    + " is on Ethernet, where a path needs a GID. Add the peer's with AddressVector.withGid.");
        }
        AddressHandleCreation creation = new AddressHandleCreation(device, this, path);
        return creation.resources().build(() -> device.newAddressHandle(creation));
    }

    @Override
    public SharedReceiveQueueDriver createSharedReceiveQueue(SharedReceiveQueueSetup setup) {
        SharedReceiveQueueCreation creation = new SharedReceiveQueueCreation(device, this, setup);
        return creation.resources().build(() -> device.newSharedReceiveQueue(creation));
    }

    @Override
    public void close() {
        uverbs.freeDomain(handle);
    }

    private record Region(UverbsDevice device, Uverbs.Region kernel) implements RegionDriver {
        @Override
        public int localKey() {
            return kernel.localKey();
        }

        @Override
        public int remoteKey() {
            return kernel.remoteKey();
        }

        @Override
        public void close() {
            device.uverbs().deregisterMemory(kernel.handle());
            device.registeredMemory().remove(kernel.localKey());
        }
    }

    private record Window(Uverbs uverbs, Uverbs.Window kernel) implements WindowDriver {
        @Override
        public int initialKey() {
            return kernel.remoteKey();
        }

        @Override
        public void close() {
            uverbs.freeWindow(kernel.handle());
        }
    }
}
