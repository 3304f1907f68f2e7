package com.example.verbs.shuffle;

import io.verbatim.MemoryRegion;
import io.verbatim.RemoteMemory;
import java.nio.ByteBuffer;
import java.util.Optional;

/**
 * A client asks for a part of a file, and names memory for it. The server writes the part there and then sends a reply,
 * which therefore arrives after the data. No client ever has a key to a file.
 *
 * <p>A request costs a credit, and its reply gives that back. Both sides keep a receive posted for each credit, so no
 * message ever finds none, and one greedy client cannot hold up the rest. Replies come in the order of the requests.
 */
final class Protocol {
    /** Both messages have this size, and are big-endian. */
    static final int MESSAGE_BYTES = 32;
    /** The private data of both sides starts with it. */
    private static final int VERSION = 0x7368_7501;

    private Protocol() {
    }

    static byte[] hello() {
        return ByteBuffer.allocate(Integer.BYTES).putInt(VERSION).array();
    }

    static boolean isHello(byte[] data) {
        return data.length >= Integer.BYTES && ByteBuffer.wrap(data).getInt() == VERSION;
    }

    /** The server's private data. Files are numbered from 0. */
    record Welcome(int credits, int files) {
        private static final int BYTES = 3 * Integer.BYTES;

        static Optional<Welcome> decode(byte[] data) {
            ByteBuffer in = ByteBuffer.wrap(data);
            return data.length >= BYTES && in.getInt() == VERSION
                    ? Optional.of(new Welcome(in.getInt(), in.getInt()))
                    : Optional.empty();
        }

        byte[] encode() {
            return ByteBuffer.allocate(BYTES).putInt(VERSION).putInt(credits).putInt(files).array();
        }
    }

    record Request(int file, long offset, RemoteMemory target) {
        static Request read(MemoryRegion memory, long at) {
            ByteBuffer in = message(memory, at);
            return new Request(in.getInt(), in.getLong(),
                    RemoteMemory.of(in.getLong(), Integer.toUnsignedLong(in.getInt()), in.getInt()));
        }

        void write(MemoryRegion memory, long at) {
            message(memory, at).putInt(file).putLong(offset).putLong(target.address()).putInt((int) target.size())
                    .putInt(target.key());
        }
    }

    /** A {@code fileBytes} of -1 says that there is no such file, or no such offset in it. */
    record Reply(long writtenBytes, long fileBytes) {
        static final Reply NOT_FOUND = new Reply(0, -1);

        static Reply read(MemoryRegion memory, long at) {
            ByteBuffer in = message(memory, at);
            return new Reply(in.getLong(), in.getLong());
        }

        void write(MemoryRegion memory, long at) {
            message(memory, at).putLong(writtenBytes).putLong(fileBytes);
        }
    }

    private static ByteBuffer message(MemoryRegion memory, long at) {
        return memory.segment().asSlice(at, MESSAGE_BYTES).asByteBuffer();
    }
}
