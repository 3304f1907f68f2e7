package io.verbatim.oracle.model;

import io.verbatim.VerbsException;
import io.verbatim.oracle.text.Words;
import io.verbatim.uverbs.Mmio;
import io.verbatim.uverbs.kernel.DmaBuffer;
import io.verbatim.uverbs.kernel.Uverbs;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The pages that the stock driver has mapped from an emulated kernel. Its stores are repeated on them. */
final class MappedPages implements AutoCloseable {
    private static final Pattern STORE = Pattern.compile("store(\\d+) (\\w+)\\+(\\w+) (.*)");

    private final Uverbs uverbs;
    private final Map<Long, Mmio> registers = new HashMap<>();
    private final Map<Long, DmaBuffer> memory = new HashMap<>();
    private @Nullable Mmio unflushed;
    private long nextOffset;

    MappedPages(Uverbs uverbs) {
        this.uverbs = uverbs;
    }

    /** Whether the kernel has registers or memory there. Drivers probe for some pages. */
    boolean map(long offset, long length) {
        try {
            registers.put(offset, uverbs.mapRegisters(offset, length));
            return true;
        } catch (VerbsException _) {
            try {
                memory.put(offset, uverbs.mapMemory(offset, length));
                return true;
            } catch (VerbsException _) {
                return false;
            }
        }
    }

    /** Repeats a {@code store} line of the trace. */
    void store(String line) {
        Matcher store = STORE.matcher(line);
        if (!store.matches()) {
            throw new IllegalStateException("Not a store: " + line);
        }
        long page = Words.number(store.group(2));
        long offset = Words.number(store.group(3));
        MemorySegment bytes = MemorySegment.ofArray(HexFormat.of().parseHex(store.group(4).replace(" ", "")));
        Mmio target = registers.get(page);
        if (target == null) {
            Objects.requireNonNull(memory.get(page)).segment().asSlice(offset).copyFrom(bytes);
            return;
        }
        if (!target.equals(unflushed) || offset != nextOffset) {
            flush();
        }
        if (Integer.parseInt(store.group(1)) == Integer.SIZE) {
            for (long at = 0; at < bytes.byteSize(); at += Integer.BYTES) {
                target.store32LittleEndian(offset + at, bytes.get(ValueLayout.JAVA_INT_UNALIGNED, at));
            }
        } else {
            target.copy64(offset, bytes, 0, (int) bytes.byteSize());
        }
        unflushed = target;
        nextOffset = offset + bytes.byteSize();
    }

    /** A trace does not show fences, so each run of adjacent stores is taken to end with one. */
    void flush() {
        if (unflushed != null) {
            unflushed.flush();
            unflushed = null;
        }
    }

    @Override
    public void close() {
        registers.values().forEach(Mmio::close);
        memory.values().forEach(DmaBuffer::close);
    }
}
