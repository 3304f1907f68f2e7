package io.verbatim.netty;

import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;

/**
 * Memory that holds byte {@code p} of a stream at {@code p} modulo its size. It copies through the JDK's buffers and
 * never lends its own to Netty, which might skip the check that the memory is still there.
 */
final class ByteRing {
    private final ByteBuffer bytes;
    private final int size;

    /** The ring is the first {@code size} bytes, a power of two. */
    ByteRing(ByteBuffer bytes, int size) {
        this.bytes = bytes;
        this.size = size;
    }

    int size() {
        return size;
    }

    int offsetOf(long position) {
        return (int) position & (size - 1);
    }

    void put(long position, ByteBuffer source, int from, int length) {
        int offset = offsetOf(position);
        int first = Math.min(length, size - offset);
        bytes.put(offset, source, from, first);
        if (first < length) {
            bytes.put(0, source, from + first, length - first);
        }
    }

    void get(long position, ByteBuffer target, int to, int length) {
        int offset = offsetOf(position);
        int first = Math.min(length, size - offset);
        target.put(to, bytes, offset, first);
        if (first < length) {
            target.put(to + first, bytes, 0, length - first);
        }
    }

    /** Moves the source's next bytes into the ring. */
    void put(long position, ByteBuf source, int length) {
        if (source.nioBufferCount() == 1) {
            ByteBuffer part = source.internalNioBuffer(source.readerIndex(), length);
            put(position, part, part.position(), length);
        } else {
            long next = position;
            for (ByteBuffer part : source.nioBuffers(source.readerIndex(), length)) {
                put(next, part, part.position(), part.remaining());
                next += part.remaining();
            }
        }
        source.skipBytes(length);
    }

    /** Appends bytes of the ring to the target, which has room for them. */
    void get(long position, ByteBuf target, int length) {
        if (target.nioBufferCount() == 1) {
            ByteBuffer part = target.internalNioBuffer(target.writerIndex(), length);
            get(position, part, part.position(), length);
            target.writerIndex(target.writerIndex() + length);
        } else {
            byte[] copy = new byte[length];
            get(position, ByteBuffer.wrap(copy), 0, length);
            target.writeBytes(copy);
        }
    }
}
