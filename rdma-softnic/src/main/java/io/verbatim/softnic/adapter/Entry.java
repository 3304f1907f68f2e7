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
    private static final int FIRST_BUFFERS = 2;
    private static final int LEAST_STAGING_BYTES = 64;

    final Message message = new Message();
    CompletionStatus status = CompletionStatus.SUCCESS;
    /** Holds inline data, or a captured payload. */
    MemorySegment staging = MemorySegment.NULL;
    long bufferBytes;

    private long[] addresses = new long[FIRST_BUFFERS];
    private long[] lengths = new long[FIRST_BUFFERS];
    private int[] keys = new int[FIRST_BUFFERS];
    private int bufferCount;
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
        if (bufferCount == 1 && bytes > 0 && bytes <= lengths[0] - from) {
            return domain.resolveLocal(keys[0], addresses[0] + from, bytes, writing, into);
        }
        long skip = from;
        long left = bytes;
        for (int i = 0; i < bufferCount && left > 0; i++) {
            if (skip >= lengths[i]) {
                skip -= lengths[i];
                continue;
            }
            long step = Math.min(lengths[i] - skip, left);
            if (!domain.resolveLocal(keys[i], addresses[i] + skip, step, writing, into)) {
                return false;
            }
            skip = 0;
            left -= step;
        }
        return left == 0;
    }

    final @Nullable SoftRegion soleRegion(SoftDomain domain) {
        return bufferCount == 1 ? domain.adapter.keys.region(domain, keys[0]) : null;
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
        if (bufferCount == addresses.length) {
            addresses = Arrays.copyOf(addresses, bufferCount * 2);
            lengths = Arrays.copyOf(lengths, bufferCount * 2);
            keys = Arrays.copyOf(keys, bufferCount * 2);
        }
        addresses[bufferCount] = address;
        lengths[bufferCount] = length;
        keys[bufferCount++] = key;
        bufferBytes += length;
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
