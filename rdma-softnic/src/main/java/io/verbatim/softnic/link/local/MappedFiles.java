package io.verbatim.softnic.link.local;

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

/** Makes and maps the files of shared memory. A mapping needs no descriptor, so none stays open. */
final class MappedFiles {
    private static final ByteBuffer ZEROS = ByteBuffer.allocateDirect(64 * 1024).asReadOnlyBuffer();

    private MappedFiles() {
    }

    static MemorySegment create(Path file, long bytes, Arena arena) throws IOException {
        try (FileChannel channel = FileChannel.open(file, Set.of(CREATE_NEW, READ, WRITE),
                PrivateFolder.privateFile())) {
            // Real zeros, not a hole: a full file system must fail now, and not as a signal in some later store.
            ByteBuffer zeros = ZEROS.duplicate();
            for (long left = bytes; left > 0;) {
                left -= channel.write(zeros.clear().limit((int) Math.min(left, zeros.capacity())));
            }
            return channel.map(FileChannel.MapMode.READ_WRITE, 0, bytes, arena);
        }
    }

    static MemorySegment open(Path file, long bytes, Arena arena) throws IOException {
        try (FileChannel channel = FileChannel.open(file, READ, WRITE, NOFOLLOW_LINKS)) {
            if (channel.size() != bytes) {
                throw new PeerFault("its file has " + channel.size() + " bytes, not " + bytes);
            }
            return channel.map(FileChannel.MapMode.READ_WRITE, 0, bytes, arena);
        }
    }
}
