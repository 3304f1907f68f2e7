package io.verbatim;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * What a peer needs to connect to a queue pair by hand, or to send it datagrams. Immutable. Its encoding is 32 bytes,
 * big-endian:
 * <pre>
 * 0           1     2       4        8          12    14    16    32
 * +-----------+-----+-------+--------+----------+-----+-----+-----+
 * | version 1 | 'Q' | zeros | number | sequence | LID | MTU | GID |
 * +-----------+-----+-------+--------+----------+-----+-----+-----+
 * </pre>
 */
public final class QueuePairAddress {
    public static final int ENCODED_BYTES = 32;
    private static final int HEADER = 1 << 24 | 'Q' << 16;

    private final Gid gid;
    private final int lid;
    private final int number;
    private final int firstSequence;
    private final int mtu;

    private QueuePairAddress(Gid gid, int lid, int number, int firstSequence, int mtu) {
        this.gid = gid;
        this.lid = Require.range("The LID", lid, 0, 0xffff);
        this.number = Require.range("The queue pair's number", number, 0, QueuePairChange.MAX_24_BITS);
        this.firstSequence = Require.range("The sequence number", firstSequence, 0, QueuePairChange.MAX_24_BITS);
        this.mtu = Require.mtu(mtu);
    }

    /** From values that were exchanged in some other form, as with a C program. */
    public static QueuePairAddress of(Gid gid, int lid, int number, int firstSequence, int mtu) {
        return new QueuePairAddress(gid, lid, number, firstSequence, mtu);
    }

    /** Reads the first 32 bytes. */
    public static QueuePairAddress decode(byte[] bytes) {
        ByteBuffer buffer = Encodings.open("QueuePairAddress", bytes, ENCODED_BYTES, HEADER);
        int number = buffer.getInt();
        int firstSequence = buffer.getInt();
        int lid = buffer.getChar();
        int mtu = buffer.getChar();
        return of(Gid.of(buffer.getLong(), buffer.getLong()), lid, number, firstSequence, mtu);
    }

    public byte[] encode() {
        return ByteBuffer.allocate(ENCODED_BYTES).putInt(HEADER).putInt(number).putInt(firstSequence)
                .putChar((char) lid).putChar((char) mtu).put(gid.toBytes()).array();
    }

    public Gid gid() {
        return gid;
    }

    public int lid() {
        return lid;
    }

    public int number() {
        return number;
    }

    /** The sequence number of the first packet that it will send. */
    public int firstSequence() {
        return firstSequence;
    }

    /** Its port's active MTU, in bytes. */
    public int mtu() {
        return mtu;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof QueuePairAddress that && Arrays.equals(encode(), that.encode());
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(encode());
    }

    @Override
    public String toString() {
        return "queue pair 0x" + Integer.toHexString(number) + " at " + gid;
    }
}
