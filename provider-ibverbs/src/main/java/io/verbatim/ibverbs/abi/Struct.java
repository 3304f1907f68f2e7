package io.verbatim.ibverbs.abi;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * A C struct, and the kinds of member that it can have. All are records because the JIT folds a constant record's
 * fields, so an access costs what one with a literal offset does.
 *
 * @param name
 *            the struct's tag
 * @param size
 *            its size; of one that only the library allocates, just the part that is read here
 */
public record Struct(String name, int size) {
    /** A zeroed instance. */
    public MemorySegment allocate(Arena arena) {
        return allocate(arena, 1);
    }

    /** A zeroed array. */
    public MemorySegment allocate(Arena arena, int count) {
        return arena.allocate((long) size * count, Long.BYTES);
    }

    /** The library's instance at an address, which the caller keeps alive. */
    public MemorySegment at(long address) {
        return Pointers.view(address, size);
    }

    /** A member, named by its C designator, such as {@code wr.rdma.rkey}. */
    public sealed interface Member {
        String name();

        int offset();

        int size();
    }

    /** An unsigned member of one byte. */
    public record U8(String name, int offset) implements Member {
        @Override
        public int size() {
            return Byte.BYTES;
        }

        public int get(MemorySegment struct) {
            return get(struct, 0);
        }

        public int get(MemorySegment array, long at) {
            return Byte.toUnsignedInt(array.get(JAVA_BYTE, at + offset));
        }

        public void set(MemorySegment struct, int value) {
            struct.set(JAVA_BYTE, offset, (byte) value);
        }
    }

    /** An unsigned member of two bytes. */
    public record U16(String name, int offset) implements Member {
        @Override
        public int size() {
            return Short.BYTES;
        }

        public int get(MemorySegment struct) {
            return get(struct, 0);
        }

        public int get(MemorySegment array, long at) {
            return Short.toUnsignedInt(array.get(JAVA_SHORT, at + offset));
        }

        public void set(MemorySegment struct, int value) {
            struct.set(JAVA_SHORT, offset, (short) value);
        }
    }

    /** A member of four bytes: an integer or an enum. */
    public record I32(String name, int offset) implements Member {
        @Override
        public int size() {
            return Integer.BYTES;
        }

        public int get(MemorySegment struct) {
            return get(struct, 0);
        }

        public int get(MemorySegment array, long at) {
            return array.get(JAVA_INT, at + offset);
        }

        public void set(MemorySegment struct, int value) {
            set(struct, 0, value);
        }

        public void set(MemorySegment array, long at, int value) {
            array.set(JAVA_INT, at + offset, value);
        }
    }

    /** A member of eight bytes: an integer or a pointer. */
    public record I64(String name, int offset) implements Member {
        @Override
        public int size() {
            return Long.BYTES;
        }

        public long get(MemorySegment struct) {
            return get(struct, 0);
        }

        public long get(MemorySegment array, long at) {
            return array.get(JAVA_LONG, at + offset);
        }

        public void set(MemorySegment struct, long value) {
            set(struct, 0, value);
        }

        public void set(MemorySegment array, long at, long value) {
            array.set(JAVA_LONG, at + offset, value);
        }
    }

    /** An array or a nested struct. */
    public record Bytes(String name, int offset, int size) implements Member {
        public MemorySegment of(MemorySegment struct) {
            return struct.asSlice(offset, size);
        }
    }
}
