package io.verbatim.uverbs.linux;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/**
 * The size of a kernel struct and the fields of it that are used, under their C names, so that a C compiler can check
 * them against the kernel's headers. For commands, not for a data path.
 */
final class Struct {
    /** An unsigned number in host order, or a run of bytes. */
    record Field(String name, int offset, int width) {
        long getLong(MemorySegment struct) {
            return switch (width) {
                case Byte.BYTES -> Byte.toUnsignedLong(struct.get(JAVA_BYTE, offset));
                case Short.BYTES -> Short.toUnsignedLong(struct.get(JAVA_SHORT_UNALIGNED, offset));
                case Integer.BYTES -> Integer.toUnsignedLong(struct.get(JAVA_INT_UNALIGNED, offset));
                case Long.BYTES -> struct.get(JAVA_LONG_UNALIGNED, offset);
                default -> throw new IllegalStateException(name + " is not a number");
            };
        }

        int get(MemorySegment struct) {
            return (int) getLong(struct);
        }

        /** Reads a count or limit, for which drivers use anything up to 2^32 - 1 to mean "plenty". */
        int getLimit(MemorySegment struct) {
            return (int) Math.min(getLong(struct), Integer.MAX_VALUE);
        }

        void set(MemorySegment struct, long value) {
            switch (width) {
                case Byte.BYTES -> struct.set(JAVA_BYTE, offset, (byte) value);
                case Short.BYTES -> struct.set(JAVA_SHORT_UNALIGNED, offset, (short) value);
                case Integer.BYTES -> struct.set(JAVA_INT_UNALIGNED, offset, (int) value);
                case Long.BYTES -> struct.set(JAVA_LONG_UNALIGNED, offset, value);
                default -> throw new IllegalStateException(name + " is not a number");
            }
        }

        void set(MemorySegment struct, boolean value) {
            set(struct, value ? 1 : 0);
        }

        void set(MemorySegment struct, byte[] bytes) {
            MemorySegment.copy(bytes, 0, slice(struct), JAVA_BYTE, 0, bytes.length);
        }

        MemorySegment slice(MemorySegment struct) {
            return struct.asSlice(offset, width);
        }
    }

    private final String name;
    private final int size;
    private final List<Field> fields = new ArrayList<>();

    Struct(String name, int size) {
        this.name = name;
        this.size = size;
    }

    Field u8(String field, int offset) {
        return bytes(field, offset, Byte.BYTES);
    }

    Field u16(String field, int offset) {
        return bytes(field, offset, Short.BYTES);
    }

    Field u32(String field, int offset) {
        return bytes(field, offset, Integer.BYTES);
    }

    Field u64(String field, int offset) {
        return bytes(field, offset, Long.BYTES);
    }

    Field bytes(String field, int offset, int width) {
        Field declared = new Field(field, offset, width);
        fields.add(declared);
        return declared;
    }

    /** A zeroed instance on the heap. Commands are copied to native memory when they are sent. */
    MemorySegment create() {
        return MemorySegment.ofArray(new byte[size]);
    }

    MemorySegment createWith(Field field, long value) {
        MemorySegment struct = create();
        field.set(struct, value);
        return struct;
    }

    MemorySegment allocate(Arena arena) {
        return arena.allocate(size, Long.BYTES);
    }

    String name() {
        return name;
    }

    int size() {
        return size;
    }

    List<Field> fields() {
        return fields;
    }
}
