package io.verbatim.netty;

import io.verbatim.RemoteMemory;
import java.net.ProtocolException;
import java.nio.ByteBuffer;

/**
 * The private data with which each side connects or accepts, big-endian. Every version keeps the first 8 bytes.
 * <pre>
 * 0        4         8                16           20            24
 * +--------+---------+----------------+------------+-------------+
 * | "VNTY" | version | window address | window key | window size |
 * +--------+---------+----------------+------------+-------------+
 * </pre>
 */
final class Handshake {
    static final int VERSION = 1;
    private static final int MAGIC = 0x564e_5459;
    private static final int BYTES = 24;

    private Handshake() {
    }

    static byte[] encode(RemoteMemory window) {
        return ByteBuffer.allocate(BYTES).putInt(MAGIC).putInt(VERSION).putLong(window.address()).putInt(window.key())
                .putInt((int) window.size()).array();
    }

    /** Returns the peer's window. A refusal's text is also sent to the peer, so it reads the same on both sides. */
    static RemoteMemory decode(byte[] data) throws ProtocolException {
        ByteBuffer fields = ByteBuffer.wrap(data);
        if (data.length < 2 * Integer.BYTES || fields.getInt() != MAGIC) {
            throw new ProtocolException("One side speaks another protocol: both must use Verbatim's Netty transport.");
        }
        int version = fields.getInt();
        if (version != VERSION) {
            throw new ProtocolException("Version " + VERSION + " of Verbatim's Netty protocol met version "
                    + Integer.toUnsignedString(version) + ". Use releases that have the same.");
        }
        if (data.length < BYTES) {
            throw new ProtocolException("The handshake has " + data.length + " bytes, not " + BYTES + ".");
        }
        long address = fields.getLong();
        int key = fields.getInt();
        int size = fields.getInt();
        if (size != BufferSizes.rounded(size)) {
            throw new ProtocolException("The handshake offers a window of " + Integer.toUnsignedString(size)
                    + " bytes, which is no power of two from 4 KiB to 1 GiB.");
        }
        return RemoteMemory.of(address, size, key);
    }
}
