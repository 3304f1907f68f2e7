package io.verbatim.softnic.link.iwarp;

import java.nio.ByteBuffer;
import java.util.zip.CRC32C;

/**
 * MPA's frame around each segment, without markers. The length is the segment's, big-endian. The CRC32C covers all
 * before it, and goes least significant byte first.
 *
 * <pre>
 * 0        2
 * +--------+---------+---------------------------+--------+
 * | length | segment | zeros, to a multiple of 4 | CRC32C |
 * +--------+---------+---------------------------+--------+
 * </pre>
 */
final class Fpdu {
    static final int LENGTH_BYTES = 2;
    static final int CRC_BYTES = 4;
    static final int ALIGNMENT = 4;

    private final CRC32C crc = new CRC32C();

    /** The size of the FPDU at the block's start, or 0 while part of it is missing. */
    static int wholeBytes(Block block) {
        if (block.waiting() < LENGTH_BYTES) {
            return 0;
        }
        int bytes = covered(block.bytes.getChar(block.start)) + CRC_BYTES;
        return bytes <= block.waiting() ? bytes : 0;
    }

    /** Whether the whole FPDU at the block's start has the right CRC. */
    boolean isIntact(Block block) {
        int covered = covered(block.bytes.getChar(block.start));
        return block.bytes.getInt(block.start + covered) == checksum(block.bytes, block.start, covered);
    }

    /** Frames the segment that has been written behind the block's end, and takes it into the block. */
    void seal(Block block, int segmentBytes) {
        int covered = covered(segmentBytes);
        block.bytes.putChar(block.end, (char) segmentBytes);
        for (int pad = LENGTH_BYTES + segmentBytes; pad < covered; pad++) {
            block.bytes.put(block.end + pad, (byte) 0);
        }
        block.bytes.putInt(block.end + covered, checksum(block.bytes, block.end, covered));
        block.end += covered + CRC_BYTES;
    }

    private static int covered(int segmentBytes) {
        return (LENGTH_BYTES + segmentBytes + ALIGNMENT - 1) & -ALIGNMENT;
    }

    private int checksum(ByteBuffer bytes, int from, int count) {
        crc.reset();
        crc.update(bytes.limit(from + count).position(from));
        bytes.clear();
        return Integer.reverseBytes((int) crc.getValue());
    }
}
