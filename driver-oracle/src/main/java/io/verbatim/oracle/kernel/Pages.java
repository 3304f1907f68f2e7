package io.verbatim.oracle.kernel;

import io.verbatim.oracle.text.Trace;
import io.verbatim.oracle.text.Words;
import io.verbatim.spi.linux.Errno;
import io.verbatim.uverbs.Mmio;
import io.verbatim.uverbs.kernel.DmaBuffer;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The memory that a driver has from the stand-in kernel, and the pages that it may map. */
final class Pages {
    private static final int WATCHED_BYTES_OF_MAPPED_MEMORY = 8;

    private record Offer(String name, boolean registers) {
    }

    final Trace trace;
    /** Null in a benchmark. */
    final @Nullable Watcher watcher;
    /** A benchmark's memory is of the kind that Linux's is, since an access checks that the arena is alive. */
    private final Arena arena;
    private final TreeMap<Long, MemorySegment> dma = new TreeMap<>();
    private final Map<Long, Offer> offers = new HashMap<>();

    Pages(Trace trace, @Nullable Watcher watcher) {
        this.trace = trace;
        this.watcher = watcher;
        this.arena = watcher == null ? Arena.ofShared() : Arena.ofAuto();
    }

    DmaBuffer allocateDma(long bytes) {
        MemorySegment memory = arena.allocate(Math.ceilDiv(bytes, Vendor.PAGE) * Vendor.PAGE, Vendor.PAGE);
        dma.put(memory.address(), memory);
        return new DmaBuffer(memory.asSlice(0, bytes), () -> dma.remove(memory.address()));
    }

    /** Finds the memory that a command names, and watches it from now on. */
    MemorySegment share(String name, long address, long bytes) {
        if (address == 0 || bytes == 0) {
            return MemorySegment.NULL;
        }
        Map.Entry<Long, MemorySegment> block = dma.floorEntry(address);
        if (block == null || address + bytes > block.getKey() + block.getValue().byteSize()) {
            throw new IllegalStateException("The " + bytes + " bytes of " + name + " do not lie in DMA memory");
        }
        return watch(name, block.getValue().asSlice(address - block.getKey(), bytes));
    }

    private MemorySegment watch(String name, MemorySegment memory) {
        if (watcher != null) {
            watcher.watch(name, memory);
            trace.alias(memory.address(), name);
        }
        return memory;
    }

    void offer(String name, long offset, boolean registers) {
        offers.put(offset, new Offer(name, registers));
    }

    DmaBuffer mapMemory(long offset, long length) {
        String name = map(offset, length, false);
        DmaBuffer page = allocateDma(length);
        watch(name, page.segment().asSlice(0, WATCHED_BYTES_OF_MAPPED_MEMORY));
        return page;
    }

    Mmio mapRegisters(long offset, long length) {
        String name = map(offset, length, true);
        DmaBuffer page = allocateDma(length);
        return watcher == null
                ? Mmio.mapped(page.segment(), page::close)
                : Mmio.emulated(length, watcher.registers(name), page::close);
    }

    private String map(long offset, long length, boolean registers) {
        Offer offer = offers.get(offset);
        if (offer == null || offer.registers != registers) {
            throw Errno.failure(Errno.EINVAL, "map the page at " + Words.hex(offset));
        }
        trace.print("mmap " + offer.name + " offset=" + Words.hex(offset) + " length=" + Words.hex(length));
        return offer.name;
    }

    void close() {
        if (watcher == null) {
            arena.close();
        }
    }
}
