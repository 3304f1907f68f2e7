package io.verbatim.softnic.link.iwarp;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The request or reply that opens a connection.
 *
 * <pre>
 * 0            16            17         18       20          22          24
 * +------------+-------------+----------+--------+-----------+-----------+--------------+
 * | key (text) | M C R E ... | revision | length | P . | IRD | W R | ORD | private data |
 * +------------+-------------+----------+--------+-----------+-----------+--------------+
 * </pre>
 *
 * M asks for markers, C for CRCs, R rejects, and E says that the two words of {@link Terms} are there. The length counts
 * them and the private data.
 */
@SuppressWarnings("ArrayRecordComponent") // Frames are never compared.
record MpaFrame(Kind kind, int revision, boolean markers, boolean crc, @Nullable Terms terms, byte[] privateData) {
    static final int HEADER_BYTES = 20;
    static final int MOST_BYTES = HEADER_BYTES + 512;
    static final int FIRST_REVISION = 1;
    static final int ENHANCED_REVISION = 2;
    private static final byte[] REQUEST_KEY = "MPA ID Req Frame".getBytes(US_ASCII);
    private static final byte[] REPLY_KEY = "MPA ID Rep Frame".getBytes(US_ASCII);
    private static final int FLAGS = 16;
    private static final int REVISION = 17;
    private static final int LENGTH = 18;
    private static final int MARKERS = 0x80;
    private static final int CRC = 0x40;
    private static final int REJECTED = 0x20;
    private static final int ENHANCED = 0x10;

    enum Kind {
        REQUEST, ACCEPTANCE, REJECTION
    }

    /**
     * What revision 2 negotiates, as the frame's sender sees it.
     *
     * @param inbound how many reads and atomics it serves at once (IRD)
     * @param outbound how many it has under way (ORD)
     * @param peerToPeer whether the connecting side opens with an empty message, so that either may send first
     * @param readyByWrite whether that message may be a write
     * @param readyByRead whether it may be a read
     */
    record Terms(int inbound, int outbound, boolean peerToPeer, boolean readyByWrite, boolean readyByRead) {
        static final int BYTES = 4;
        /** Also the depth that a side states to leave it to the applications. */
        static final int DEPTH_MASK = 0x3fff;
        private static final int PEER_TO_PEER = 0x8000;
        private static final int BY_WRITE = 0x8000;
        private static final int BY_READ = 0x4000;

        private static Terms decode(int first, int second) {
            return new Terms(first & DEPTH_MASK, second & DEPTH_MASK, (first & PEER_TO_PEER) != 0,
                    (second & BY_WRITE) != 0, (second & BY_READ) != 0);
        }

        private void encode(ByteBuffer frame) {
            frame.putShort((short) (inbound | (peerToPeer ? PEER_TO_PEER : 0)))
                    .putShort((short) (outbound | (readyByWrite ? BY_WRITE : 0) | (readyByRead ? BY_READ : 0)));
        }
    }

    /** As this link sends them: with CRCs, which bind both sides once either asks, and without markers. */
    static MpaFrame of(Kind kind, int revision, @Nullable Terms terms, byte[] privateData) {
        return new MpaFrame(kind, revision, false, true, terms, privateData);
    }

    /** How many bytes the frame at the front of the block still lacks, as far as is known. */
    static int missing(Block block) throws ProtocolException {
        if (block.end < HEADER_BYTES) {
            return HEADER_BYTES - block.end;
        }
        if (!hasKey(block, REQUEST_KEY) && !hasKey(block, REPLY_KEY)) {
            throw new ProtocolException("its first bytes are not an MPA frame");
        }
        int length = HEADER_BYTES + block.bytes.getChar(LENGTH);
        if (length > MOST_BYTES) {
            throw new ProtocolException("its MPA frame has " + length + " bytes, of at most " + MOST_BYTES);
        }
        return Math.max(0, length - block.end);
    }

    /** Reads on, and never beyond the frame. Returns null until it is whole. */
    static @Nullable MpaFrame read(Wire wire, Block soFar) throws IOException {
        for (int missing = missing(soFar); missing > 0; missing = missing(soFar)) {
            int count = wire.read(soFar, missing);
            if (count < 0) {
                throw new EOFException("it closed the connection");
            }
            if (count == 0) {
                return null;
            }
        }
        wire.captureOpening(soFar);
        return decode(soFar);
    }

    /** Decodes a frame of which nothing is {@link #missing}. */
    static MpaFrame decode(Block block) throws ProtocolException {
        ByteBuffer bytes = block.bytes;
        int flags = bytes.get(FLAGS);
        int revision = Byte.toUnsignedInt(bytes.get(REVISION));
        if (revision < FIRST_REVISION || revision > ENHANCED_REVISION) {
            throw new ProtocolException("it speaks MPA revision " + revision + ", not 1 or 2");
        }
        Kind answer = (flags & REJECTED) == 0 ? Kind.ACCEPTANCE : Kind.REJECTION;
        Kind kind = hasKey(block, REQUEST_KEY) ? Kind.REQUEST : answer;
        int length = bytes.getChar(LENGTH);
        Terms terms = null;
        if (revision == ENHANCED_REVISION && (flags & ENHANCED) != 0) {
            if (length >= Terms.BYTES) {
                terms = Terms.decode(bytes.getChar(HEADER_BYTES), bytes.getChar(HEADER_BYTES + Short.BYTES));
            } else if (kind != Kind.REJECTION) {
                throw new ProtocolException("its MPA frame lacks the read depths that it announces");
            }
        }
        byte[] privateData = new byte[terms == null ? length : length - Terms.BYTES];
        bytes.get(HEADER_BYTES + length - privateData.length, privateData);
        return new MpaFrame(kind, revision, (flags & MARKERS) != 0, (flags & CRC) != 0, terms, privateData);
    }

    byte[] encode() {
        int length = (terms == null ? 0 : Terms.BYTES) + privateData.length;
        int flags = (markers ? MARKERS : 0) | (crc ? CRC : 0) | (kind == Kind.REJECTION ? REJECTED : 0)
                | (terms == null ? 0 : ENHANCED);
        ByteBuffer frame = ByteBuffer.allocate(HEADER_BYTES + length)
                .put(kind == Kind.REQUEST ? REQUEST_KEY : REPLY_KEY).put((byte) flags).put((byte) revision)
                .putShort((short) length);
        if (terms != null) {
            terms.encode(frame);
        }
        return frame.put(privateData).array();
    }

    private static boolean hasKey(Block block, byte[] key) {
        return block.bytes.slice(0, key.length).equals(ByteBuffer.wrap(key));
    }
}
