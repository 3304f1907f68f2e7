package io.verbatim.softnic.link.local;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Set;

/**
 * The memory that two devices share, in the host's byte order. The file is removed once both have mapped it.
 *
 * <pre>
 * 0       4         128
 * +-------+---------+------------------+-----------------+
 * | magic | version | ring of requests | ring of answers |
 * +-------+---------+------------------+-----------------+
 * </pre>
 */
record RingFile(Arena arena, MemorySegment memory) {
    static final int VERSION_OFFSET = 4;
    private static final int HEADER_BYTES = 128;
    private static final int BYTES = HEADER_BYTES + 2 * Ring.BYTES;
    private static final int ZEROS_PER_WRITE = 64 * 1024;

    static RingFile create(Path file) throws IOException {
        try (FileChannel channel = FileChannel.open(file, Set.of(CREATE_NEW, READ, WRITE),
                PrivateFolder.privateFile())) {
            // Real zeros, not a hole: a full file system must fail now, and not as a signal in some later store.
            ByteBuffer zeros = ByteBuffer.allocate(ZEROS_PER_WRITE);
            for (int left = BYTES; left > 0;) {
                left -= channel.write(zeros.clear().limit(Math.min(left, ZEROS_PER_WRITE)));
            }
            RingFile created = map(channel);
            created.memory.set(JAVA_INT, 0, Greeting.MAGIC);
            created.memory.set(JAVA_INT, VERSION_OFFSET, Greeting.VERSION);
            return created;
        }
    }

    static RingFile open(Path file) throws IOException {
        try (FileChannel channel = FileChannel.open(file, READ, WRITE, NOFOLLOW_LINKS)) {
            if (channel.size() != BYTES) {
                throw new PeerFault("its file has " + channel.size() + " bytes, not " + BYTES);
            }
            RingFile opened = map(channel);
            if (opened.memory.get(JAVA_INT, 0) != Greeting.MAGIC
                    || opened.memory.get(JAVA_INT, VERSION_OFFSET) != Greeting.VERSION) {
                opened.close();
                throw new PeerFault("its file is not one of version " + Greeting.VERSION);
            }
            return opened;
        }
    }

    private static RingFile map(FileChannel channel) throws IOException {
        Arena arena = Arena.ofShared();
        return new RingFile(arena, channel.map(FileChannel.MapMode.READ_WRITE, 0, BYTES, arena));
    }

    MemorySegment requests() {
        return memory.asSlice(HEADER_BYTES, Ring.BYTES);
    }

    MemorySegment answers() {
        return memory.asSlice(HEADER_BYTES + Ring.BYTES, Ring.BYTES);
    }

    void close() {
        arena.close();
    }
}
