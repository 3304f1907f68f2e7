package io.verbatim.ibverbs;

import io.verbatim.ibverbs.abi.WorkStructs.Sge;
import io.verbatim.spi.BufferList;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.ref.Reference;
import java.util.Objects;

/**
 * Native memory in which work requests are linked for one post. It grows to the largest batch seen, and is freed by the
 * garbage collector, so no close can pull it from under the library. Not thread-safe.
 *
 * <pre>
 * | bad_wr | request 0 | its buffers or inline data | request 1 | ...
 * </pre>
 */
abstract class Chain {
    /** One of the three post verbs. It returns zero or an errno. */
    interface Verb {
        int post(long queue, long first, long refused);
    }

    /** The offset of the first request. */
    static final long FIRST = Long.BYTES;

    final long stride;
    private final Verb verb;
    private final int maxBuffers;
    private MemorySegment memory = MemorySegment.NULL;

    Chain(Verb verb, int requestBytes, int maxBuffers, int inlineBytes) {
        this.verb = verb;
        this.maxBuffers = maxBuffers;
        long tail = Math.max((long) maxBuffers * Sge.STRUCT.size(), Sge.STRUCT.size() + (long) inlineBytes);
        stride = requestBytes + Math.ceilDiv(tail, Long.BYTES) * Long.BYTES;
    }

    /** The memory, with room for that many requests. */
    final MemorySegment reserve(int count) {
        if (memory.byteSize() < FIRST + count * stride) {
            memory = Arena.ofAuto().allocate(FIRST + 2L * Integer.highestOneBit(count) * stride, Long.BYTES);
        }
        return memory;
    }

    /** Posts what has been written, and returns zero or an errno. */
    final int post(long queue) {
        try {
            return verb.post(queue, memory.address() + FIRST, memory.address());
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    /** Whether the library said that it refused the first request, and so took none. */
    final boolean refusedFirst() {
        return memory.get(ValueLayout.JAVA_LONG, 0) == memory.address() + FIRST;
    }

    /** Writes the buffers that are not empty, since some devices take a length of zero for 2 GiB. Returns how many. */
    final int writeBuffers(BufferList request, MemorySegment target, long at) {
        int count = Objects.checkIndex(request.bufferCount(), maxBuffers + 1);
        int written = 0;
        for (int i = 0; i < count; i++) {
            int length = request.length(i);
            if (length > 0) {
                writeBuffer(target, at + (long) written++ * Sge.STRUCT.size(), request.address(i), length,
                        request.key(i));
            }
        }
        return written;
    }

    static void writeBuffer(MemorySegment target, long at, long address, int length, int key) {
        Sge.ADDR.set(target, at, address);
        Sge.LENGTH.set(target, at, length);
        Sge.LKEY.set(target, at, key);
    }
}
