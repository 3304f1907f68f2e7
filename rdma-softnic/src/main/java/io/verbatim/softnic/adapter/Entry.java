package io.verbatim.softnic.adapter;

import io.verbatim.CompletionStatus;
import io.verbatim.Operation;
import io.verbatim.softnic.model.Descriptor;
import io.verbatim.softnic.model.DeviceFault;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A request that was fetched from a ring: its headers, its unchecked buffers, and room for bytes of its own. */
abstract class Entry implements Descriptor {
    private static final long[] NONE = {};
    private static final int WORDS_PER_BUFFER = 3;
    private static final int LEAST_STAGING_BYTES = 64;

    final Message message = new Message();
    CompletionStatus status = CompletionStatus.SUCCESS;
    /** Holds inline data, or a captured payload. */
    MemorySegment staging = MemorySegment.NULL;
    long bufferBytes;

    // The first buffer lies in fields, since most requests have just one.
    long firstAddress;
    long firstLength;
    int firstKey;
    int bufferCount;
    /** The address, length and key of each further one. */
    private long[] further = NONE;
    private long tag;
    private int captureLimit;
    private boolean captured;

    void clear() {
        fail(CompletionStatus.SUCCESS);
        bufferCount = 0;
        bufferBytes = 0;
        captureLimit = 0;
        captured = false;
        tag = 0;
        message.length = 0;
        message.solicited = false;
        message.global = false;
    }

    /** Checks the buffers that hold the given part of the message, and lists that part. */
    final boolean resolve(SoftDomain domain, boolean writing, long from, long bytes, Buffers into) {
        into.clear();
        if (bufferCount > 0 && bytes > 0 && bytes <= firstLength - from) {
            return domain.resolveLocal(firstKey, firstAddress + from, bytes, writing, into);
        }
        return resolvePieces(domain, writing, from, bytes, into);
    }

    private boolean resolvePieces(SoftDomain domain, boolean writing, long from, long bytes, Buffers into) {
        long skip = from;
        long left = bytes;
        for (int i = 0; i < bufferCount && left > 0; i++) {
            int at = (i - 1) * WORDS_PER_BUFFER;
            long length = i == 0 ? firstLength : further[at + 1];
            if (skip >= length) {
                skip -= length;
                continue;
            }
            long step = Math.min(length - skip, left);
            long address = i == 0 ? firstAddress : further[at];
            if (!domain.resolveLocal(i == 0 ? firstKey : (int) further[at + 2], address + skip, step, writing, into)) {
                return false;
            }
            skip = 0;
            left -= step;
        }
        return left == 0;
    }

    final @Nullable SoftRegion soleRegion(SoftDomain domain) {
        return bufferCount == 1 ? domain.adapter.keys.region(domain, firstKey) : null;
    }

    /** Points {@code target} at this entry instead, if the model asked to capture a whole payload of that size. */
    final void capture(long wholeBytes, long from, Buffers target) {
        captured = wholeBytes > 0 && wholeBytes <= captureLimit;
        if (captured) {
            reserveStaging(captureLimit);
            target.wrap(staging, from, target.length());
        }
    }

    final void reserveStaging(long bytes) {
        if (bytes > staging.byteSize()) {
            long size = Math.max(LEAST_STAGING_BYTES, Long.highestOneBit(bytes - 1) << 1);
            staging = Arena.ofAuto().allocate(size, Long.BYTES).copyFrom(staging);
        }
    }

    @Override
    public final void addBuffer(long address, long length, int key) {
        if (length < 0) {
            throw new DeviceFault("A buffer has the negative length " + length);
        }
        if (bufferCount == 0) {
            firstAddress = address;
            firstLength = length;
            firstKey = key;
        } else {
            addFurther(address, length, key);
        }
        bufferCount++;
        bufferBytes += length;
    }

    private void addFurther(long address, long length, int key) {
        int at = (bufferCount - 1) * WORDS_PER_BUFFER;
        if (at == further.length) {
            further = Arrays.copyOf(further, 2 * at + WORDS_PER_BUFFER);
        }
        further[at] = address;
        further[at + 1] = length;
        further[at + 2] = key;
    }

    @Override
    public final void tag(long tag) {
        this.tag = tag;
    }

    @Override
    public final long tag() {
        return tag;
    }

    @Override
    public final void captureUpTo(int bytes) {
        captureLimit = bytes;
    }

    @Override
    public final boolean isCaptured() {
        return captured && status == CompletionStatus.SUCCESS;
    }

    @Override
    public final MemorySegment captured() {
        return staging;
    }

    @Override
    public final void fail(CompletionStatus status) {
        if (this.status != status) { // Storing the same reference again would cost a GC barrier.
            this.status = status;
        }
    }

    @Override
    public final CompletionStatus status() {
        return status;
    }

    @Override
    public final Operation operation() {
        return message.operation;
    }

    @Override
    public final long length() {
        return message.length;
    }

    @Override
    public final int immediate() {
        return message.immediate;
    }

    @Override
    public final int keyToInvalidate() {
        return message.keyToInvalidate;
    }

    @Override
    public final boolean solicited() {
        return message.solicited;
    }
}
