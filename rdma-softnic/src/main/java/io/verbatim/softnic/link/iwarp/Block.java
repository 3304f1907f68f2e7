package io.verbatim.softnic.link.iwarp;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/** A piece of a TCP stream on its way in or out. The bytes from {@link #start} to {@link #end} are waiting. */
final class Block {
    /** Big-endian, and read and written by index. Between calls its limit is its capacity. */
    final ByteBuffer bytes;
    /** The same bytes. */
    final MemorySegment memory;
    int start;
    int end;

    /** Empty, over all of the buffer. */
    Block(ByteBuffer bytes) {
        this.bytes = bytes.clear();
        memory = MemorySegment.ofBuffer(bytes);
    }

    /** Holding these bytes. */
    static Block of(byte[] content) {
        Block block = new Block(ByteBuffer.wrap(content));
        block.end = content.length;
        return block;
    }

    int waiting() {
        return end - start;
    }

    int room() {
        return bytes.capacity() - end;
    }

    /** Moves the waiting bytes to the front. */
    void compact() {
        if (start > 0) {
            MemorySegment.copy(memory, start, memory, 0, waiting());
            end -= start;
            start = 0;
        }
    }
}
