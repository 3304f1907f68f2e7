package io.verbatim.softnic.adapter;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** A requester's checked access to the buffers of its requests. The requester's lock guards it. */
final class OwnMemory {
    final Accessors.Accessor accessor;

    private final SoftDomain domain;
    private final Buffers buffers = new Buffers();
    private final Buffers atomicResult = new Buffers();
    private MemorySegment resultBytes = MemorySegment.NULL;

    OwnMemory(SoftDomain domain, Requester requester) {
        this.domain = domain;
        accessor = domain.adapter.accessors.newAccessor(requester, buffers);
    }

    /**
     * Checks and lists part of a request's own memory: what a send or write carries, or where a read's answer goes.
     *
     * @return a list that the next call reuses; null if the request may not touch it, and should be abandoned
     */
    @Nullable
    Buffers buffersOf(SendEntry request, long from, long length) {
        if (request.inlineBytes > 0) {
            return buffers.wrap(request.staging, from, length);
        }
        boolean writing = request.fetches();
        accessor.beginAccess();
        if (!request.resolve(domain, writing, from, length, buffers)) {
            return null;
        }
        if (writing) {
            request.capture(request.length(), from, buffers);
        }
        return buffers;
    }

    boolean deliverAtomic(SendEntry request, long original) {
        if (resultBytes.byteSize() == 0) {
            resultBytes = Arena.ofAuto().allocate(JAVA_LONG);
        }
        boolean swap = request.bigEndianResult && ByteOrder.nativeOrder().equals(ByteOrder.LITTLE_ENDIAN);
        if (request.length() == Long.BYTES) {
            resultBytes.set(JAVA_LONG, 0, swap ? Long.reverseBytes(original) : original);
        } else {
            resultBytes.set(JAVA_INT, 0, swap ? Integer.reverseBytes((int) original) : (int) original);
        }
        Buffers target = buffersOf(request, 0, request.length());
        return target != null && atomicResult.wrap(resultBytes, 0, request.length()).copyTo(target);
    }
}
