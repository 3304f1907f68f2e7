package io.verbatim;

import io.verbatim.spi.BufferList;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A reusable list of local buffers. The first lies in plain fields, since most requests have just one. */
class Buffers implements BufferList {
    private static final Further[] NONE = {};

    // Two bits of flags. The others are a subclass's.
    static final int SEVERAL_BUFFERS = 1;
    static final int FIRST_HAS_DATA = 1 << 1;

    long id;
    int flags;
    private int count;
    private long total;
    private long firstAddress;
    private int firstLength;
    private int firstKey;
    private @Nullable MemorySegment firstSource;
    private boolean firstIsAllocated;
    private Further[] further = NONE;

    private static final class Further {
        long address;
        int length;
        int key;
        @Nullable
        MemorySegment source;
    }

    final void clear() {
        id = 0;
        count = 0;
        total = 0;
    }

    final void add(MemoryRegion region, long offset, long length) {
        Require.within("the region", offset, length, region.size());
        if (count == 0) {
            useAsFirst(region.segment(), region.isAllocated);
        }
        add(region.address() + offset, length, region.localKey(), region.segment());
    }

    /**
     * Like {@link #clear} and {@link #add}. Its checks all come first, which lets the JIT drop the stores that a caller
     * overwrites. The caller sets the flags.
     */
    final void replaceWith(MemoryRegion region, long offset, long length) {
        Require.within("the region", offset, length, region.size());
        if (length > Integer.MAX_VALUE) {
            throw badLength(length);
        }
        useAsFirst(region.segment(), region.isAllocated);
        id = 0;
        count = 1;
        total = length;
        firstAddress = region.address() + offset;
        firstLength = (int) length;
        firstKey = region.localKey();
    }

    /** @param source the memory that {@code address} lies in, if it is known, for inline data */
    final void add(long address, long length, int key, @Nullable MemorySegment source) {
        if (length < 0 || length > Integer.MAX_VALUE) {
            throw badLength(length);
        }
        if (count == 0) {
            firstAddress = address;
            firstLength = (int) length;
            firstKey = key;
            flags |= length == 0 ? 0 : FIRST_HAS_DATA;
            useAsFirst(source, false);
        } else {
            addFurther(address, (int) length, key, source);
        }
        count++;
        total += length;
    }

    final @Nullable MemorySegment source(int buffer) {
        return buffer == 0 ? firstSource : further[buffer - 1].source;
    }

    /** Whether the first buffer lies in memory from {@link ProtectionDomain#allocate} that is still open. */
    final boolean startsInAllocatedMemory() {
        MemorySegment source = firstSource;
        return count > 0 && firstIsAllocated && source != null && source.scope().isAlive();
    }

    @Override
    public final int bufferCount() {
        return count;
    }

    @Override
    public final long address(int buffer) {
        return buffer == 0 ? firstAddress : further[buffer - 1].address;
    }

    @Override
    public final int length(int buffer) {
        return buffer == 0 ? firstLength : further[buffer - 1].length;
    }

    @Override
    public final int key(int buffer) {
        return buffer == 0 ? firstKey : further[buffer - 1].key;
    }

    @Override
    public final long totalLength() {
        return total;
    }

    // Storing the same reference again would cost a GC barrier.
    @SuppressWarnings({"ReferenceEquality", "MemorySegmentReferenceEquality"})
    private void useAsFirst(@Nullable MemorySegment source, boolean allocated) {
        if (firstSource != source) {
            firstSource = source;
            firstIsAllocated = allocated;
        }
    }

    private void addFurther(long address, int length, int key, @Nullable MemorySegment source) {
        if (count > further.length) {
            further = Arrays.copyOf(further, count);
            further[count - 1] = new Further();
        }
        flags |= SEVERAL_BUFFERS;
        Further buffer = further[count - 1];
        buffer.address = address;
        buffer.length = length;
        buffer.key = key;
        buffer.source = source;
    }

    private static VerbsException badLength(long length) {
        return Require.invalid("A buffer's length is " + length + ", but must be from 0 to " + Integer.MAX_VALUE
                + " bytes. Split a larger transfer into several requests.");
    }
}
