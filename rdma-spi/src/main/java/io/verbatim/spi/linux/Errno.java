package io.verbatim.spi.linux;

import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;

/** Linux's error numbers (those of x86-64 and AArch64), and what each means when an RDMA call returns it. */
public final class Errno {
    public static final int EPERM = 1;
    public static final int ENOENT = 2;
    public static final int EINTR = 4;
    public static final int EIO = 5;
    public static final int ENXIO = 6;
    public static final int EBADF = 9;
    public static final int EAGAIN = 11;
    public static final int ENOMEM = 12;
    public static final int EACCES = 13;
    public static final int EFAULT = 14;
    public static final int EBUSY = 16;
    public static final int ENODEV = 19;
    public static final int EINVAL = 22;
    public static final int ENFILE = 23;
    public static final int EMFILE = 24;
    public static final int ENOTTY = 25;
    public static final int ENOSPC = 28;
    public static final int ENOSYS = 38;
    public static final int ENODATA = 61;
    public static final int EPROTO = 71;
    public static final int EPROTONOSUPPORT = 93;
    public static final int EOPNOTSUPP = 95;
    public static final int EAFNOSUPPORT = 97;
    public static final int EADDRINUSE = 98;
    public static final int EADDRNOTAVAIL = 99;
    public static final int ENETDOWN = 100;
    public static final int ENETUNREACH = 101;
    public static final int ECONNABORTED = 103;
    public static final int ECONNRESET = 104;
    public static final int ENOTCONN = 107;
    public static final int ETIMEDOUT = 110;
    public static final int ECONNREFUSED = 111;
    public static final int EHOSTUNREACH = 113;

    private static final String LOCKED_MEMORY_ROW = "Max locked memory";
    private static final String RAISE_LOCKED_MEMORY = "raise the limit (ulimit -l; LimitMEMLOCK= under systemd; "
            + "--ulimit memlock=-1 for a container)";
    private static final String NO_ACCESS = "this process lacks the permission. Give its user read and write access "
            + "to /dev/infiniband/* (in a container, pass those devices in); a port below 1024 or a queue key with "
            + "its top bit set needs root";
    private static final String GONE = "the device has failed or was removed. Close it and open it again once "
            + "'rdma link' lists it; dmesg has the driver's account";
    private static final String NO_DEVICE = "no RDMA device serves this request. Check with 'rdma link' that one "
            + "exists and belongs to the address's network interface, and that ib_uverbs and rdma_ucm are loaded";
    private static final String NO_DESCRIPTORS = "no file descriptor is free. Close unused devices, or raise the "
            + "limit (ulimit -n)";
    private static final String NO_FEATURE = "the device or its kernel driver lacks this feature. Check the device's "
            + "capabilities first";
    private static final String NO_ABI = "the kernel does not speak this version of the RDMA interface. Use a newer "
            + "kernel, or another provider";
    private static final String NO_ROUTE = "no route leads to the peer from an RDMA device. Check the address, "
            + "'ip route get' for it, and that 'rdma link' shows the port as ACTIVE";
    private static final String BROKEN = "the connection is gone. Connect again; the peer's log may say why it ended";

    private record Meaning(String name, Reason reason, String advice) {
    }

    private Errno() {
    }

    /**
     * Explains a failed call.
     *
     * @param action
     *            what was tried, to follow "Cannot", such as "create a completion queue on rxe0"
     */
    public static VerbsException failure(int errno, String action) {
        Meaning meaning = meaning(errno);
        return failure(errno, action, meaning.reason(), meaning.advice());
    }

    /** Explains a failed call whose caller knows the cause better. The advice takes no final full stop. */
    public static VerbsException failure(int errno, String action, Reason reason, String advice) {
        return new VerbsException(reason, "Cannot %s (%s): %s.".formatted(action, name(errno), advice));
    }

    /** Explains a refused memory registration, with this process's locked-memory limit where that may be why. */
    public static VerbsException registrationFailure(int errno, String device, long bytes) {
        return registrationFailure(errno, device, bytes, lockedMemoryLimit());
    }

    static VerbsException registrationFailure(int errno, String device, long bytes, OptionalLong limit) {
        String action = "register %d bytes on %s".formatted(bytes, device);
        // The kernel answers EPERM when the limit is zero.
        if ((errno == ENOMEM || errno == EPERM) && limit.isPresent()) {
            return failure(errno, action, Reason.EXHAUSTED,
                    "pinning them would probably exceed this process's locked-memory limit of " + limit.getAsLong()
                            + " bytes. Close unused regions, or " + RAISE_LOCKED_MEMORY);
        }
        if (errno == EFAULT) {
            return failure(errno, action, Reason.INVALID_ARGUMENT,
                    "the kernel cannot pin this memory. It must be mapped, and writable if the device may write to "
                            + "it; a file that the device may write to must be on tmpfs or hugetlbfs");
        }
        return failure(errno, action);
    }

    /** The name in errno.h, such as "ENOMEM". */
    public static String name(int errno) {
        return meaning(errno).name();
    }

    /** How many bytes this process may pin; empty if there is no limit or it cannot be read. */
    public static OptionalLong lockedMemoryLimit() {
        try {
            return lockedMemoryLimit(Files.readAllLines(Path.of("/proc/self/limits")));
        } catch (IOException _) {
            return OptionalLong.empty();
        }
    }

    static OptionalLong lockedMemoryLimit(List<String> limits) {
        return limits.stream().filter(row -> row.startsWith(LOCKED_MEMORY_ROW))
                .map(row -> row.substring(LOCKED_MEMORY_ROW.length()).strip().split(" ", 2)[0])
                .filter(soft -> soft.matches("\\d{1,18}")).mapToLong(Long::parseLong).findFirst();
    }

    private static Meaning meaning(int errno) {
        return switch (errno) {
            case EPERM -> new Meaning("EPERM", Reason.PERMISSION_DENIED, NO_ACCESS);
            case EACCES -> new Meaning("EACCES", Reason.PERMISSION_DENIED, NO_ACCESS);
            case ENOENT -> new Meaning("ENOENT", Reason.UNAVAILABLE, "a device file or kernel object is missing. "
                    + "Load ib_uverbs and rdma_ucm (modprobe); in a container, pass /dev/infiniband in");
            case EINTR -> new Meaning("EINTR", Reason.BUSY, "a signal interrupted the call. Try again");
            case EAGAIN -> new Meaning("EAGAIN", Reason.EXHAUSTED, "the kernel has no room for it now. Close unused "
                    + "objects, check the limits of the rdma control group, and try again");
            case EIO -> new Meaning("EIO", Reason.DEVICE_FAILURE, GONE);
            case ENXIO -> new Meaning("ENXIO", Reason.DEVICE_FAILURE, GONE);
            case EBADF -> new Meaning("EBADF", Reason.CLOSED, "the device's file was closed. Open the device again");
            case ENOMEM -> new Meaning("ENOMEM", Reason.EXHAUSTED, "the device or the kernel is out of memory, or "
                    + "the locked-memory limit is reached. Ask for less, close unused objects, or "
                    + RAISE_LOCKED_MEMORY);
            case ENOSPC -> new Meaning("ENOSPC", Reason.EXHAUSTED,
                    "a table of the device is full. Close unused objects");
            case EFAULT -> new Meaning("EFAULT", Reason.INVALID_ARGUMENT,
                    "the kernel cannot reach the memory. Keep it mapped while the device uses it");
            case EBUSY -> new Meaning("EBUSY", Reason.BUSY, "another object still uses it. Close that one first");
            case ENODEV -> new Meaning("ENODEV", Reason.UNAVAILABLE, NO_DEVICE);
            case EINVAL -> new Meaning("EINVAL", Reason.INVALID_ARGUMENT, "the driver refused a value, or the call "
                    + "in this state. Compare the request with the device's capabilities; dmesg may name the value");
            case ENFILE -> new Meaning("ENFILE", Reason.EXHAUSTED, NO_DESCRIPTORS);
            case EMFILE -> new Meaning("EMFILE", Reason.EXHAUSTED, NO_DESCRIPTORS);
            case ENOTTY -> new Meaning("ENOTTY", Reason.UNSUPPORTED, NO_ABI);
            case EPROTONOSUPPORT -> new Meaning("EPROTONOSUPPORT", Reason.UNSUPPORTED, NO_ABI);
            case ENOSYS -> new Meaning("ENOSYS", Reason.UNSUPPORTED, NO_FEATURE);
            case EOPNOTSUPP -> new Meaning("EOPNOTSUPP", Reason.UNSUPPORTED, NO_FEATURE);
            case ENODATA -> new Meaning("ENODATA", Reason.INVALID_ARGUMENT,
                    "the port has no such entry. Choose a GID index that the port lists");
            case EPROTO -> new Meaning("EPROTO", Reason.REJECTED,
                    "the peer speaks another protocol. Check that an RDMA listener has that port");
            case EAFNOSUPPORT -> new Meaning("EAFNOSUPPORT", Reason.UNSUPPORTED,
                    "the device or the kernel lacks this address family. Use an address of the other IP version");
            case EADDRINUSE -> new Meaning("EADDRINUSE", Reason.ADDRESS_IN_USE,
                    "another listener has the address. Close it, or choose another port ('rdma resource show cm_id')");
            case EADDRNOTAVAIL -> new Meaning("EADDRNOTAVAIL", Reason.UNAVAILABLE, "no RDMA device of this machine "
                    + "has the address. Use one of an interface that 'rdma link' lists");
            case ENETDOWN -> new Meaning("ENETDOWN", Reason.UNAVAILABLE, "the port is down. Bring its interface up "
                    + "(ip link set ... up) and check the cable; InfiniBand also needs a subnet manager");
            case ENETUNREACH -> new Meaning("ENETUNREACH", Reason.UNREACHABLE, NO_ROUTE);
            case EHOSTUNREACH -> new Meaning("EHOSTUNREACH", Reason.UNREACHABLE, NO_ROUTE);
            case ECONNABORTED -> new Meaning("ECONNABORTED", Reason.DISCONNECTED, BROKEN);
            case ECONNRESET -> new Meaning("ECONNRESET", Reason.DISCONNECTED, BROKEN);
            case ENOTCONN -> new Meaning("ENOTCONN", Reason.DISCONNECTED, BROKEN);
            case ETIMEDOUT -> new Meaning("ETIMEDOUT", Reason.TIMED_OUT, "the peer did not answer. Check that it is "
                    + "up, that its address belongs to an RDMA device, and that no firewall is in the way");
            case ECONNREFUSED -> new Meaning("ECONNREFUSED", Reason.REJECTED,
                    "the peer refused, or nothing listens there. Check the address and the port");
            default -> new Meaning("errno " + errno, Reason.DEVICE_FAILURE,
                    "the driver gave an error that RDMA calls rarely give. See errno(3) and dmesg");
        };
    }
}
