package io.verbatim.uverbs.linux;

import io.verbatim.uverbs.Field;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The size of a kernel struct and the fields of it that are used, under their C names, so that a C compiler can check
 * them against the kernel's headers. For commands, not for a data path.
 */
final class Struct {
    private final String name;
    private final int size;
    private final Map<String, Field> fields = new LinkedHashMap<>();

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
        Field declared = new Field(offset, width);
        fields.put(field, declared);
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

    Map<String, Field> fields() {
        return fields;
    }
}
