package io.verbatim.uverbs.linux;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbatim.spi.linux.Errno;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout.PathElement;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The system calls that the Linux side makes, and its only use of restricted methods. Each returns its result, or the
 * negated errno, and is repeated when a signal interrupts it. Loading this class needs native access, so discovery
 * stays clear of it.
 */
@SuppressWarnings("restricted") // Calling the C library is this class's job.
final class Libc {
    static final int O_RDWR = 2;
    static final int O_NONBLOCK = 0x800;
    static final int O_CLOEXEC = 0x8_0000;
    static final int F_SETFL = 4;
    static final int PROT_READ = 1;
    static final int PROT_WRITE = 2;
    static final int MAP_SHARED = 1;
    static final int MAP_PRIVATE = 2;
    static final int MAP_ANONYMOUS = 0x20;
    static final int MADV_DONTFORK = 10;
    static final int POLLIN = 1;

    /** Results from -1 down to this are errors; anything else from {@code mmap} is an address. */
    private static final long LAST_ERROR = -4095;
    private static final int FOREVER = -1;
    private static final Linker LINKER = Linker.nativeLinker();
    private static final long ERRNO = Linker.Option.captureStateLayout().byteOffset(PathElement.groupElement("errno"));

    /** Every argument here is an integer or a pointer, which 64-bit Linux passes alike, so one shape serves all. */
    private static final MethodHandle CALL = LINKER.downcallHandle(
            FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
            Linker.Option.captureCallState("errno"), Linker.Option.firstVariadicArg(2));

    /** Takes its buffer as a segment, which keeps the memory alive and checked for the length of the call. */
    private static final FunctionDescriptor READ_OR_WRITE =
            FunctionDescriptor.of(JAVA_LONG, JAVA_INT, ADDRESS, JAVA_LONG);
    private static final MethodHandle TRANSFER =
            LINKER.downcallHandle(READ_OR_WRITE, Linker.Option.captureCallState("errno"));
    private static final MethodHandle TRANSFER_WITHOUT_ERRNO = LINKER.downcallHandle(READ_OR_WRITE);

    private static final Map<String, MemorySegment> FUNCTIONS = new ConcurrentHashMap<>();
    private static final MemorySegment READ = function("read");
    private static final MemorySegment WRITE = function("write");

    private Libc() {
    }

    /** Opens a device node for reading and writing, hidden from the programs that the JVM spawns. */
    static int open(Path path, int flags) {
        try (Arena arena = Arena.ofConfined()) {
            return intCall("open", arena.allocateFrom(path.toString()).address(), O_RDWR | O_CLOEXEC | flags, 0);
        }
    }

    /** Never repeated: Linux frees the descriptor even when it reports an interruption. */
    static void close(int descriptor) {
        callOnce("close", true, descriptor, 0, 0, 0, 0, 0);
    }

    static int eventfd() {
        return intCall("eventfd", 0, O_CLOEXEC | O_NONBLOCK, 0);
    }

    static int socket(int family, int type, int protocol) {
        return intCall("socket", family, type | O_CLOEXEC, protocol);
    }

    static int setNonBlocking(int descriptor) {
        return intCall("fcntl", descriptor, F_SETFL, O_NONBLOCK);
    }

    static int ioctl(int descriptor, long request, MemorySegment argument) {
        return intCall("ioctl", descriptor, request, argument.address());
    }

    static int poll(MemorySegment descriptors, int count) {
        return intCall("poll", descriptors.address(), count, FOREVER);
    }

    static int pageSize() {
        return intCall("getpagesize", 0, 0, 0);
    }

    /** Room for the errno of {@link #read} and {@link #write}. */
    static MemorySegment callState(Arena arena) {
        return arena.allocate(Linker.Option.captureStateLayout());
    }

    static long read(MemorySegment callState, int descriptor, MemorySegment buffer) {
        return transfer(READ, callState, descriptor, buffer);
    }

    static long write(MemorySegment callState, int descriptor, MemorySegment buffer) {
        return transfer(WRITE, callState, descriptor, buffer);
    }

    /** Whether a write succeeds. Capturing errno makes the JDK allocate an object, which a data path must not. */
    static boolean writes(int descriptor, MemorySegment buffer) {
        try {
            return (long) TRANSFER_WITHOUT_ERRNO.invokeExact(WRITE, descriptor, buffer, buffer.byteSize()) >= 0;
        } catch (Throwable thrown) {
            throw unchecked(thrown);
        }
    }

    /** Returns an address, which {@link #failed} tells from an error. */
    static long mmap(long length, int protection, int flags, int descriptor, long offset) {
        long address = callOnce("mmap", false, 0, length, protection, flags, descriptor, offset);
        if (!failed(address)) {
            // A forked child must neither share a device's pages nor make the parent's copy-on-write.
            intCall("madvise", address, length, MADV_DONTFORK);
        }
        return address;
    }

    static boolean failed(long result) {
        return result < 0 && result >= LAST_ERROR;
    }

    /** Makes a mapping a segment that is unmapped when {@code arena} closes, after which access to it throws. */
    static MemorySegment adopt(long address, long length, Arena arena) {
        return MemorySegment.ofAddress(address).reinterpret(length, arena, _ -> intCall("munmap", address, length, 0));
    }

    private static long transfer(MemorySegment function, MemorySegment callState, int descriptor,
            MemorySegment buffer) {
        long result;
        do {
            try {
                result = (long) TRANSFER.invokeExact(function, callState, descriptor, buffer, buffer.byteSize());
            } catch (Throwable thrown) {
                throw unchecked(thrown);
            }
            result = result == -1 ? -callState.get(JAVA_INT, ERRNO) : result;
        } while (result == -Errno.EINTR);
        return result;
    }

    private static int intCall(String name, long first, long second, long third) {
        long result;
        do {
            result = callOnce(name, true, first, second, third, 0, 0, 0);
        } while (result == -Errno.EINTR);
        return (int) result;
    }

    private static long callOnce(String name, boolean returnsInt, long first, long second, long third, long fourth,
            long fifth, long sixth) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment state = callState(arena);
            long register = (long) CALL.invokeExact(function(name), state, first, second, third, fourth, fifth, sixth);
            long result = returnsInt ? (int) register : register;
            return result == -1 ? -state.get(JAVA_INT, ERRNO) : result;
        } catch (Throwable thrown) {
            throw unchecked(thrown);
        }
    }

    private static MemorySegment function(String name) {
        return FUNCTIONS.computeIfAbsent(name, LINKER.defaultLookup()::findOrThrow);
    }

    private static RuntimeException unchecked(Throwable thrown) {
        if (thrown instanceof Error error) {
            throw error;
        }
        return thrown instanceof RuntimeException unchecked ? unchecked : new IllegalStateException(thrown);
    }
}
