package com.example.verbs.store;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.zip.CRC32C;

/**
 * A slot of the table, and also the message of a put. A read may catch the server in the middle of a change, which the
 * checksum shows. A free slot has an empty key.
 * <pre>
 * 0          4         5            6              7              128
 * +----------+---------+------------+--------------+----------------+
 * | CRC-32C  | version | key length | value length | key, value, 0s |
 * +----------+---------+------------+--------------+----------------+
 * </pre>
 */
record Entry(String key, String value) {
    static final int BYTES = 128;
    /** A key may be in any slot of its bucket, so one read fetches them all. */
    static final int BUCKET_BYTES = 8 * BYTES;
    static final Entry FREE = new Entry("", "");
    private static final byte VERSION = 1;
    private static final int HEADER_BYTES = 7;

    static long bucketOffset(String key, long tableBytes) {
        return Math.floorMod(key.hashCode(), tableBytes / BUCKET_BYTES) * BUCKET_BYTES;
    }

    /** Empty if the bytes are torn, or no entry at all. */
    static Optional<Entry> read(MemorySegment memory, long offset) {
        byte[] bytes = memory.asSlice(offset, BYTES).toArray(JAVA_BYTE);
        ByteBuffer in = ByteBuffer.wrap(bytes);
        boolean whole = in.getInt() == checksum(bytes) && in.get() == VERSION;
        int keyBytes = Byte.toUnsignedInt(in.get());
        int valueBytes = Byte.toUnsignedInt(in.get());
        return whole && keyBytes + valueBytes <= in.remaining()
                ? Optional.of(new Entry(new String(bytes, HEADER_BYTES, keyBytes, UTF_8),
                        new String(bytes, HEADER_BYTES + keyBytes, valueBytes, UTF_8)))
                : Optional.empty();
    }

    void write(MemorySegment memory, long offset) {
        byte[] keyBytes = key.getBytes(UTF_8);
        byte[] valueBytes = value.getBytes(UTF_8);
        if (keyBytes.length + valueBytes.length > BYTES - HEADER_BYTES) {
            throw new IllegalArgumentException("A key and its value may have " + (BYTES - HEADER_BYTES) + " bytes.");
        }
        ByteBuffer out = ByteBuffer.allocate(BYTES).putInt(0).put(VERSION).put((byte) keyBytes.length)
                .put((byte) valueBytes.length).put(keyBytes).put(valueBytes);
        out.putInt(0, checksum(out.array()));
        MemorySegment.copy(out.array(), 0, memory, JAVA_BYTE, offset, BYTES);
    }

    private static int checksum(byte[] bytes) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, Integer.BYTES, BYTES - Integer.BYTES);
        return (int) crc.getValue();
    }
}
