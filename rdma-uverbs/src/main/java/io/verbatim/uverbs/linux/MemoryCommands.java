package io.verbatim.uverbs.linux;

import static io.verbatim.uverbs.linux.CommandChannel.NO_REPLY;
import static io.verbatim.uverbs.linux.MemoryAbi.IB_USER_VERBS_CMD_ALLOC_MW;
import static io.verbatim.uverbs.linux.MemoryAbi.IB_USER_VERBS_CMD_ALLOC_PD;
import static io.verbatim.uverbs.linux.MemoryAbi.IB_USER_VERBS_CMD_CREATE_AH;
import static io.verbatim.uverbs.linux.MemoryAbi.IB_USER_VERBS_CMD_DEALLOC_MW;
import static io.verbatim.uverbs.linux.MemoryAbi.IB_USER_VERBS_CMD_DEALLOC_PD;
import static io.verbatim.uverbs.linux.MemoryAbi.IB_USER_VERBS_CMD_DEREG_MR;
import static io.verbatim.uverbs.linux.MemoryAbi.IB_USER_VERBS_CMD_DESTROY_AH;
import static io.verbatim.uverbs.linux.MemoryAbi.IB_USER_VERBS_CMD_REG_MR;

import io.verbatim.Access;
import io.verbatim.AddressVector;
import io.verbatim.VerbsException.Reason;
import io.verbatim.spi.linux.Errno;
import io.verbatim.spi.linux.VerbsCodes;
import io.verbatim.uverbs.Field;
import io.verbatim.uverbs.VendorData;
import io.verbatim.uverbs.kernel.Drivers;
import io.verbatim.uverbs.kernel.Uverbs.Region;
import io.verbatim.uverbs.kernel.Uverbs.Window;
import io.verbatim.uverbs.linux.MemoryAbi.AllocateDomain;
import io.verbatim.uverbs.linux.MemoryAbi.AllocateDomainReply;
import io.verbatim.uverbs.linux.MemoryAbi.AllocateWindow;
import io.verbatim.uverbs.linux.MemoryAbi.AllocateWindowReply;
import io.verbatim.uverbs.linux.MemoryAbi.CreateAddress;
import io.verbatim.uverbs.linux.MemoryAbi.CreateAddressReply;
import io.verbatim.uverbs.linux.MemoryAbi.Deregister;
import io.verbatim.uverbs.linux.MemoryAbi.DestroyAddress;
import io.verbatim.uverbs.linux.MemoryAbi.FreeDomain;
import io.verbatim.uverbs.linux.MemoryAbi.FreeWindow;
import io.verbatim.uverbs.linux.MemoryAbi.Register;
import io.verbatim.uverbs.linux.MemoryAbi.RegisterReply;
import java.lang.foreign.MemorySegment;
import java.util.Set;

/** The commands for domains, regions, windows and address handles. */
final class MemoryCommands {
    private static final int WINDOW_TYPE_2 = 2;

    private final CommandChannel channel;
    private final SysfsDevice device;

    MemoryCommands(CommandChannel channel, SysfsDevice device) {
        this.channel = channel;
        this.device = device;
    }

    int allocateDomain(VendorData data) {
        MemorySegment reply = AllocateDomainReply.STRUCT.create();
        channel.check(channel.send(IB_USER_VERBS_CMD_ALLOC_PD, AllocateDomain.STRUCT.create(), reply, data),
                "allocate a protection domain");
        return AllocateDomainReply.PD_HANDLE.get(reply);
    }

    void freeDomain(int handle) {
        channel.checkDestroyed(destroy(IB_USER_VERBS_CMD_DEALLOC_PD, FreeDomain.STRUCT, FreeDomain.PD_HANDLE, handle),
                "free a protection domain");
    }

    Region register(int domain, MemorySegment memory, Set<Access> access) {
        MemorySegment request = Register.STRUCT.create();
        Register.START.set(request, memory.address());
        Register.HCA_VA.set(request, memory.address());
        Register.LENGTH.set(request, memory.byteSize());
        Register.PD_HANDLE.set(request, domain);
        Register.ACCESS_FLAGS.set(request, VerbsCodes.access(access));
        MemorySegment reply = RegisterReply.STRUCT.create();
        int errno = channel.send(IB_USER_VERBS_CMD_REG_MR, request, reply, VendorData.NONE);
        if (errno != 0) {
            throw Errno.registrationFailure(errno, device.name(), memory.byteSize());
        }
        return new Region(RegisterReply.MR_HANDLE.get(reply), RegisterReply.LKEY.get(reply),
                RegisterReply.RKEY.get(reply));
    }

    void deregister(int handle) {
        int errno = destroy(IB_USER_VERBS_CMD_DEREG_MR, Deregister.STRUCT, Deregister.MR_HANDLE, handle);
        // Drivers differ in which of the two they answer when a window is bound.
        if (errno == Errno.EINVAL || errno == Errno.EBUSY) {
            throw Errno.failure(errno, "deregister a region on " + device.name(), Reason.BUSY,
                    "a window is still bound to it. Invalidate or close the window first");
        }
        channel.checkDestroyed(errno, "deregister a region");
    }

    Window allocateWindow(int domain, VendorData data) {
        MemorySegment request = AllocateWindow.STRUCT.create();
        AllocateWindow.PD_HANDLE.set(request, domain);
        AllocateWindow.MW_TYPE.set(request, WINDOW_TYPE_2);
        MemorySegment reply = AllocateWindowReply.STRUCT.create();
        channel.check(channel.send(IB_USER_VERBS_CMD_ALLOC_MW, request, reply, data), "allocate a memory window");
        return new Window(AllocateWindowReply.MW_HANDLE.get(reply), AllocateWindowReply.RKEY.get(reply));
    }

    void freeWindow(int handle) {
        channel.checkDestroyed(destroy(IB_USER_VERBS_CMD_DEALLOC_MW, FreeWindow.STRUCT, FreeWindow.MW_HANDLE, handle),
                "free a memory window");
    }

    int createAddressHandle(int domain, AddressVector path, VendorData data) {
        MemorySegment request = CreateAddress.STRUCT.create();
        CreateAddress.PD_HANDLE.set(request, domain);
        AttributeCodec.writePath(path, CreateAddress.ATTR.slice(request));
        MemorySegment reply = CreateAddressReply.STRUCT.create();
        int errno = channel.send(IB_USER_VERBS_CMD_CREATE_AH, request, reply, data);
        if (errno != 0) {
            throw DeviceChecks.pathFailure(errno, device, path, "create an address handle");
        }
        return CreateAddressReply.AH_HANDLE.get(reply);
    }

    void destroyAddressHandle(int handle) {
        channel.checkDestroyed(
                destroy(IB_USER_VERBS_CMD_DESTROY_AH, DestroyAddress.STRUCT, DestroyAddress.AH_HANDLE, handle),
                "destroy an address handle");
    }

    private int destroy(int command, Struct layout, Field handleField, int handle) {
        return channel.send(command, layout.createWith(handleField, handle), NO_REPLY, VendorData.NONE);
    }
}
