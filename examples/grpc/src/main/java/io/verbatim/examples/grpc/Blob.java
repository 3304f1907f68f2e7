package io.verbatim.examples.grpc;

import com.google.protobuf.ByteString;
import com.google.protobuf.BytesValue;
import java.util.Iterator;
import java.util.SplittableRandom;
import java.util.zip.CRC32C;

/** Bytes that depend on nothing but their number, in chunks that are cut from the same noise at random places. */
final class Blob implements Iterator<BytesValue> {
    private static final int CHUNK = 256 << 10;

    private final byte[] noise = new byte[2 * CHUNK];
    private final SplittableRandom random = new SplittableRandom(0);
    private final CRC32C checksum = new CRC32C();
    private long left;

    Blob(long bytes) {
        left = bytes;
        random.nextBytes(noise);
    }

    @Override
    public boolean hasNext() {
        return left > 0;
    }

    @Override
    public BytesValue next() {
        int from = random.nextInt(CHUNK);
        int length = (int) Math.min(left, CHUNK);
        left -= length;
        checksum.update(noise, from, length);
        return BytesValue.of(ByteString.copyFrom(noise, from, length));
    }

    /** The CRC32C of the chunks so far. */
    long checksum() {
        return checksum.getValue();
    }
}
