package io.verbatim.uverbs;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Write-only device registers. Each store is one aligned instruction of the stated width, which the JIT neither drops,
 * merges nor splits. Offsets count from the start of the mapping, and must be aligned to the width.
 *
 * <p>A store orders nothing by itself: put {@code DeviceOrder.beforeDoorbell()} between ring memory and the store. On
 * a write-combining page, stores may also linger and be reordered until {@link #flush()}.
 *
 * <p>The {@code Resources} that mapped it owns and closes it. Any thread may store, but a run of write-combined stores
 * needs the driver's own lock. A store that is outside the page, misaligned or after the close throws.
 *
 * <p>This is one final class, not an interface, so that a store to a real page stays a single inlined instruction in a
 * process that also runs emulated devices.
 */
public final class Mmio implements AutoCloseable {
    private static final int LINE_BYTES = 64;
    private static final VarHandle WORD = JAVA_INT.withOrder(LITTLE_ENDIAN).varHandle();
    private static final VarHandle DOUBLE_WORD = JAVA_LONG.withOrder(LITTLE_ENDIAN).varHandle();
    private static final ValueLayout.OfLong SOURCE = JAVA_LONG_UNALIGNED.withOrder(LITTLE_ENDIAN);

    private final MemorySegment page;
    private final @Nullable RegisterSink sink;
    private final long length;
    private final Runnable release;
    private final AtomicBoolean closed = new AtomicBoolean();

    private Mmio(MemorySegment page, @Nullable RegisterSink sink, long length, Runnable release) {
        this.page = page;
        this.sink = sink;
        this.length = length;
        this.release = release;
    }

    /** For a kernel or a test: registers that are mapped at {@code page}. {@code release} runs once, at the first close. */
    public static Mmio mapped(MemorySegment page, Runnable release) {
        return new Mmio(page, null, page.byteSize(), release);
    }

    /** Like {@link #mapped}, with each store a call of {@code sink}. */
    public static Mmio emulated(long length, RegisterSink sink, Runnable release) {
        return new Mmio(MemorySegment.NULL, sink, length, release);
    }

    public void store32LittleEndian(long offset, int value) {
        if (sink == null) {
            WORD.setOpaque(page, offset, value);
        } else {
            sink.store32(checked(offset, Integer.BYTES), value);
        }
    }

    public void store32BigEndian(long offset, int value) {
        store32LittleEndian(offset, Integer.reverseBytes(value));
    }

    public void store64LittleEndian(long offset, long value) {
        if (sink == null) {
            DOUBLE_WORD.setOpaque(page, offset, value);
        } else {
            sink.store64(checked(offset, Long.BYTES), value);
        }
    }

    public void store64BigEndian(long offset, long value) {
        store64LittleEndian(offset, Long.reverseBytes(value));
    }

    /** Copies {@code bytes}, a multiple of 8, as 64-bit stores in ascending order, keeping their memory order. */
    public void copy64(long offset, MemorySegment source, long sourceOffset, int bytes) {
        int done = 0;
        for (; done + LINE_BYTES <= bytes; done += LINE_BYTES) {
            long at = sourceOffset + done;
            storeLine(offset + done, source.get(SOURCE, at), source.get(SOURCE, at + 8), source.get(SOURCE, at + 16),
                    source.get(SOURCE, at + 24), source.get(SOURCE, at + 32), source.get(SOURCE, at + 40),
                    source.get(SOURCE, at + 48), source.get(SOURCE, at + 56));
        }
        for (; done < bytes; done += Long.BYTES) {
            store64LittleEndian(offset + done, source.get(SOURCE, sourceOffset + done));
        }
    }

    /**
     * Like {@link #copy64} for 64 bytes that the caller has at hand. Each word is eight bytes read as a little-endian
     * number.
     */
    public void storeLine(long offset, long word0, long word1, long word2, long word3, long word4, long word5,
            long word6, long word7) {
        if (sink != null) {
            storeSevenWords(offset, word0, word1, word2, word3, word4, word5, word6);
            store64LittleEndian(offset + 56, word7);
            return;
        }
        // After each opaque store the JIT checks a segment's fields again, unless it made the segment itself.
        MemorySegment line = page.asSlice(offset, LINE_BYTES);
        DOUBLE_WORD.setOpaque(line, 0L, word0);
        DOUBLE_WORD.setOpaque(line, 8L, word1);
        DOUBLE_WORD.setOpaque(line, 16L, word2);
        DOUBLE_WORD.setOpaque(line, 24L, word3);
        DOUBLE_WORD.setOpaque(line, 32L, word4);
        DOUBLE_WORD.setOpaque(line, 40L, word5);
        DOUBLE_WORD.setOpaque(line, 48L, word6);
        DOUBLE_WORD.setOpaque(line, 56L, word7);
    }

    /** Like {@link #storeLine}, without the last word. A count for an argument would double the cost of both. */
    public void storeSevenWords(long offset, long word0, long word1, long word2, long word3, long word4, long word5,
            long word6) {
        if (sink != null) {
            store64LittleEndian(offset, word0);
            store64LittleEndian(offset + 8, word1);
            store64LittleEndian(offset + 16, word2);
            store64LittleEndian(offset + 24, word3);
            store64LittleEndian(offset + 32, word4);
            store64LittleEndian(offset + 40, word5);
            store64LittleEndian(offset + 48, word6);
            return;
        }
        MemorySegment words = page.asSlice(offset, LINE_BYTES - Long.BYTES);
        DOUBLE_WORD.setOpaque(words, 0L, word0);
        DOUBLE_WORD.setOpaque(words, 8L, word1);
        DOUBLE_WORD.setOpaque(words, 16L, word2);
        DOUBLE_WORD.setOpaque(words, 24L, word3);
        DOUBLE_WORD.setOpaque(words, 32L, word4);
        DOUBLE_WORD.setOpaque(words, 40L, word5);
        DOUBLE_WORD.setOpaque(words, 48L, word6);
    }

    /**
     * Pushes write-combined stores out to the device, and orders them before any later store. Java has no
     * {@code sfence}; the locked instruction that this is on x86-64 drains the same buffers.
     */
    public void flush() {
        VarHandle.fullFence();
        if (sink != null) {
            sink.flush();
        }
    }

    /** Holds an emulated page to the rules that the memory segment enforces on a real one. */
    private long checked(long offset, int width) {
        Objects.checkFromIndexSize(offset, width, length);
        if ((offset & (width - 1)) != 0) {
            throw new IllegalArgumentException("A register store of " + width + " bytes is misaligned at " + offset);
        }
        if (closed.get()) {
            throw new IllegalStateException("The register page has been unmapped");
        }
        return offset;
    }

    @Override
    public void close() {
        if (closed.compareAndSet(false, true)) {
            release.run();
        }
    }
}
