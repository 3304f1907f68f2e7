package io.verbatim;

import io.verbatim.VerbsException.Reason;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Collections;
import java.util.EnumSet;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;

/** The three ways to a {@link MemoryRegion}: checks the memory, and decides who owns it. */
final class Registrations {
    /** Never started: a segment that it may access is not confined to a thread. */
    private static final Thread STRANGER = Thread.ofVirtual().unstarted(() -> {
    });

    private Registrations() {
    }

    static Set<Access> rights(Access... access) {
        Set<Access> rights = EnumSet.noneOf(Access.class);
        Collections.addAll(rights, access);
        if ((rights.contains(Access.REMOTE_WRITE) || rights.contains(Access.REMOTE_ATOMIC))
                && !rights.contains(Access.LOCAL_WRITE)) {
            throw Require.invalid("REMOTE_WRITE and REMOTE_ATOMIC need LOCAL_WRITE too, but the access is " + rights
                    + ".");
        }
        return Collections.unmodifiableSet(rights);
    }

    static MemoryRegion allocate(ProtectionDomain domain, long bytes, Set<Access> access) {
        check(domain, bytes, access);
        return owning(domain, access, true, arena -> {
            try {
                return domain.lifetime.call(() -> domain.driver.allocateMemory(bytes, arena));
            } catch (OutOfMemoryError failure) {
                throw new VerbsException(Reason.EXHAUSTED, "Cannot allocate " + bytes + " bytes of native memory."
                        + " Close unused regions, or give the process more memory.", failure);
            }
        });
    }

    static MemoryRegion map(ProtectionDomain domain, Path file, long offset, OptionalLong length, Set<Access> access) {
        boolean writable = access.contains(Access.LOCAL_WRITE);
        Set<StandardOpenOption> options = writable
                ? Set.of(StandardOpenOption.READ, StandardOpenOption.WRITE)
                : Set.of(StandardOpenOption.READ);
        return owning(domain, access, false, arena -> {
            try (FileChannel channel = FileChannel.open(file, options)) {
                long bytes = length.orElse(channel.size());
                Require.within("the file " + file, offset, bytes, channel.size());
                if (channel.size() == 0 && !isReallyEmpty(file, channel)) {
                    throw Require.invalid("Cannot map " + file + ": it is no ordinary file, and has no size.");
                }
                check(domain, Math.max(bytes, 1), access);
                return channel.map(writable ? FileChannel.MapMode.READ_WRITE : FileChannel.MapMode.READ_ONLY, offset,
                        bytes, arena);
            } catch (NoSuchFileException failure) {
                throw new VerbsException(Reason.INVALID_ARGUMENT, "Cannot map " + file + ": no such file.", failure);
            } catch (AccessDeniedException failure) {
                throw new VerbsException(Reason.PERMISSION_DENIED, "Cannot map " + file + ": this user may not "
                        + (writable ? "write it. Leave out LOCAL_WRITE to map it read-only." : "read it."), failure);
            } catch (IOException failure) {
                throw new VerbsException(Reason.INVALID_ARGUMENT, "Cannot map " + file + ": " + failure.getMessage(),
                        failure);
            }
        });
    }

    static MemoryRegion register(ProtectionDomain domain, MemorySegment memory, Set<Access> access) {
        if (!memory.isNative()) {
            throw Require.invalid("Heap memory cannot be registered, since the garbage collector moves it."
                    + " Use domain.allocate, or memory from Arena.ofShared().");
        }
        if (!memory.isAccessibleBy(STRANGER)) {
            throw Require.invalid("Thread-confined memory cannot be registered, since the device is not that thread."
                    + " Use domain.allocate, or memory from Arena.ofShared().");
        }
        if (!memory.scope().isAlive()) {
            throw Require.invalid("The memory cannot be registered: its arena is closed.");
        }
        if (memory.isReadOnly() && access.contains(Access.LOCAL_WRITE)) {
            throw Require.invalid("Read-only memory cannot be registered with " + access + ".");
        }
        check(domain, memory.byteSize(), access);
        return domain.lifetime.call(() -> new MemoryRegion(domain, memory, access, null, false));
    }

    /** Devices and the files of /proc have contents although their size is 0. */
    private static boolean isReallyEmpty(Path file, FileChannel channel) throws IOException {
        return Files.isRegularFile(file) && channel.read(ByteBuffer.allocate(1), 0) < 0;
    }

    private static MemoryRegion owning(ProtectionDomain domain, Set<Access> access, boolean allocated,
            Function<Arena, MemorySegment> source) {
        Arena arena = Arena.ofShared();
        try {
            MemorySegment memory = source.apply(arena);
            return domain.lifetime.call(() -> new MemoryRegion(domain, memory, access, arena, allocated));
        } catch (RuntimeException failure) {
            arena.close();
            throw failure;
        }
    }

    private static void check(ProtectionDomain domain, long bytes, Set<Access> access) {
        Device device = domain.device();
        device.requireWithin(Limit.REGION_BYTES, "The region's size",
                Require.range("The region's size", bytes, 1, Long.MAX_VALUE));
        if (access.contains(Access.WINDOW_BIND) && !device.capabilities().supports(Operation.BIND_WINDOW)) {
            throw Failures.unsupported(device, "memory windows, and so no WINDOW_BIND");
        }
    }
}
