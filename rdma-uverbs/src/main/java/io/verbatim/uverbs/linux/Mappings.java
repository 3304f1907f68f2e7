package io.verbatim.uverbs.linux;

import io.verbatim.VerbsException.Reason;
import io.verbatim.spi.linux.Errno;
import io.verbatim.uverbs.Mmio;
import io.verbatim.uverbs.kernel.DmaBuffer;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Maps pages. Each mapping has an arena of its own, so that a use after its end throws and never crashes. */
final class Mappings {
    private static final int NO_FILE = -1;

    private Mappings() {
    }

    /** Pages of their own, so that pinning them, or hiding them from a forked child, affects no other data. */
    static MemorySegment anonymous(long bytes, Arena arena) {
        long address = Libc.mmap(bytes, Libc.PROT_READ | Libc.PROT_WRITE, Libc.MAP_PRIVATE | Libc.MAP_ANONYMOUS,
                NO_FILE, 0);
        if (Libc.failed(address)) {
            throw Errno.failure((int) -address, "allocate " + bytes + " bytes", Reason.EXHAUSTED,
                    "the process is out of memory or mappings. Ask for less, close unused objects, or raise "
                            + "vm.max_map_count");
        }
        return Libc.adopt(address, bytes, arena);
    }

    static DmaBuffer anonymous(long bytes) {
        Arena arena = Arena.ofShared();
        // Some kernel drivers pin a ring for reading only. Were it untouched, they could pin the page of zeros.
        return new DmaBuffer(anonymous(bytes, arena).fill((byte) 0), arena::close);
    }

    static DmaBuffer memory(CommandChannel channel, long offset, long length) {
        Arena arena = Arena.ofShared();
        return new DmaBuffer(map(channel, offset, length, Libc.PROT_READ | Libc.PROT_WRITE, arena), arena::close);
    }

    static Mmio registers(CommandChannel channel, long offset, long length) {
        Arena arena = Arena.ofShared();
        return Mmio.mapped(map(channel, offset, length, Libc.PROT_WRITE, arena), arena::close);
    }

    private static MemorySegment map(CommandChannel channel, long offset, long length, int protection, Arena arena) {
        long address = Libc.mmap(length, protection, Libc.MAP_SHARED, channel.descriptor(), offset);
        if (Libc.failed(address)) {
            channel.check((int) -address, "map %d bytes at offset 0x%x".formatted(length, offset));
        }
        return Libc.adopt(address, length, arena);
    }
}
