package io.verbatim.mlx5.abi;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.lang.foreign.MemorySegment;

/**
 * An unsigned member of a command struct, in host byte order. The structs grow at their end, and either side may know
 * a shorter one. As in the kernel, a member past the end reads as 0 and is not written.
 */
public record Field(int offset, int bytes) {
    public long getLong(MemorySegment struct) {
        if (!isIn(struct)) {
            return 0;
        }
        return switch (bytes) {
            case Byte.BYTES -> Byte.toUnsignedLong(struct.get(JAVA_BYTE, offset));
            case Short.BYTES -> Short.toUnsignedLong(struct.get(JAVA_SHORT, offset));
            case Integer.BYTES -> Integer.toUnsignedLong(struct.get(JAVA_INT, offset));
            default -> struct.get(JAVA_LONG, offset);
        };
    }

    public int get(MemorySegment struct) {
        return (int) getLong(struct);
    }

    public void set(MemorySegment struct, long value) {
        if (!isIn(struct)) {
            return;
        }
        switch (bytes) {
            case Byte.BYTES -> struct.set(JAVA_BYTE, offset, (byte) value);
            case Short.BYTES -> struct.set(JAVA_SHORT, offset, (short) value);
            case Integer.BYTES -> struct.set(JAVA_INT, offset, (int) value);
            default -> struct.set(JAVA_LONG, offset, value);
        }
    }

    public int end() {
        return offset + bytes;
    }

    public boolean isIn(MemorySegment struct) {
        return end() <= struct.byteSize();
    }
}
