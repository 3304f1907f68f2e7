package io.verbatim.softnic.link.local;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;

/**
 * The memory that two devices share, in the host's byte order. The file is removed once both have mapped it.
 *
 * <pre>
 * 0       4         128
 * +-------+---------+------------------+-----------------+-------------------+-------------------+
 * | magic | version | ring of requests | ring of answers | requesters' gates | responders' gates |
 * +-------+---------+------------------+-----------------+-------------------+-------------------+
 * </pre>
 */
record RingFile(Arena arena, MemorySegment memory) {
    static final int VERSION_OFFSET = 4;
    private static final int HEADER_BYTES = 128;
    private static final int GATES_OFFSET = HEADER_BYTES + 2 * Ring.BYTES;
    private static final int BYTES = GATES_OFFSET + 2 * Gate.TABLE_BYTES;

    static RingFile create(Path file) throws IOException {
        Arena arena = Arena.ofShared();
        RingFile created = new RingFile(arena, MappedFiles.create(file, BYTES, arena));
        created.memory.set(JAVA_INT, 0, Greeting.MAGIC);
        created.memory.set(JAVA_INT, VERSION_OFFSET, Greeting.VERSION);
        return created;
    }

    static RingFile open(Path file) throws IOException {
        Arena arena = Arena.ofShared();
        RingFile opened = new RingFile(arena, MappedFiles.open(file, BYTES, arena));
        if (opened.memory.get(JAVA_INT, 0) != Greeting.MAGIC
                || opened.memory.get(JAVA_INT, VERSION_OFFSET) != Greeting.VERSION) {
            opened.close();
            throw new PeerFault("its file is not one of version " + Greeting.VERSION);
        }
        return opened;
    }

    MemorySegment requests() {
        return memory.asSlice(HEADER_BYTES, Ring.BYTES);
    }

    MemorySegment answers() {
        return memory.asSlice(HEADER_BYTES + Ring.BYTES, Ring.BYTES);
    }

    MemorySegment requestersGates() {
        return memory.asSlice(GATES_OFFSET, Gate.TABLE_BYTES);
    }

    MemorySegment respondersGates() {
        return memory.asSlice(GATES_OFFSET + Gate.TABLE_BYTES, Gate.TABLE_BYTES);
    }

    void close() {
        arena.close();
    }
}
