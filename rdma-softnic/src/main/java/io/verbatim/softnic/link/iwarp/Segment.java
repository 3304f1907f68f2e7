package io.verbatim.softnic.link.iwarp;

import java.nio.ByteBuffer;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * The DDP and RDMAP headers of a segment, big-endian. Reused. Offsets count from the start of its {@link Fpdu}.
 *
 * <pre>
 *           2                 3                  4      8       12         16       20
 *           +-----------------+------------------+------+------------------+
 * tagged    | T L ... version | version . opcode | STag |  tagged offset   |
 *           +-----------------+------------------+------+-------+----------+--------+
 * untagged  | T L ... version | version . opcode | STag | queue | sequence | offset |
 *           +-----------------+------------------+------+-------+----------+--------+
 * </pre>
 */
final class Segment {
    static final int FIRST_SEQUENCE = 1;
    private static final int CONTROL = 2;
    private static final int KEY = 4;
    private static final int TAGGED_OFFSET = 8;
    private static final int QUEUE = 8;
    private static final int SEQUENCE = 12;
    private static final int MESSAGE_OFFSET = 16;
    private static final int TAGGED_PAYLOAD = 16;
    private static final int UNTAGGED_PAYLOAD = 20;
    private static final int TAGGED = 0x8000;
    private static final int LAST = 0x4000;
    private static final int DDP_VERSION_MASK = 0x0300;
    private static final int DDP_VERSION = 0x0100;
    private static final int RDMAP_VERSION_MASK = 0x00c0;
    private static final int RDMAP_VERSION = 0x0040;

    Opcode opcode = Opcode.WRITE;
    boolean last;
    /** The STag of a tagged segment, or the one that a send invalidates. */
    int key;
    /** The address of a tagged segment, or an untagged one's place in its message. */
    long offset;
    /** Of an untagged message. */
    int sequence;
    int payloadBytes;

    /** Where the payload starts in an FPDU. */
    static int payloadOffset(Opcode opcode) {
        return opcode.isTagged() ? TAGGED_PAYLOAD : UNTAGGED_PAYLOAD;
    }

    /** The sequence of the read or atomic request whose headers a Terminate quotes there, if it is one. */
    static OptionalInt quotedFetch(ByteBuffer bytes, int at, int available) {
        Opcode quoted = available < UNTAGGED_PAYLOAD ? null : Opcode.of(bytes.getChar(at + CONTROL));
        return quoted != null && quoted.isFetch() ? OptionalInt.of(bytes.getInt(at + SEQUENCE)) : OptionalInt.empty();
    }

    /** Reads the headers of a whole FPDU, and returns what is wrong with them, if anything. */
    @Nullable
    Termination decode(ByteBuffer bytes, int at) {
        int end = Fpdu.LENGTH_BYTES + bytes.getChar(at);
        if (end < TAGGED_PAYLOAD) {
            return Termination.MALFORMED;
        }
        int control = bytes.getChar(at + CONTROL);
        boolean tagged = (control & TAGGED) != 0;
        if ((control & DDP_VERSION_MASK) != DDP_VERSION) {
            return tagged ? Termination.TAGGED_VERSION : Termination.UNTAGGED_VERSION;
        }
        if ((control & RDMAP_VERSION_MASK) != RDMAP_VERSION) {
            return Termination.RDMAP_VERSION;
        }
        Opcode named = Opcode.of(control);
        if (named == null || named.isTagged() != tagged) {
            return Termination.UNEXPECTED_OPCODE;
        }
        opcode = named;
        last = (control & LAST) != 0;
        payloadBytes = end - payloadOffset(opcode);
        if (payloadBytes < 0 || !opcode.admits(payloadBytes, last)) {
            return Termination.MALFORMED;
        }
        key = bytes.getInt(at + KEY);
        if (tagged) {
            offset = bytes.getLong(at + TAGGED_OFFSET);
            return null;
        }
        sequence = bytes.getInt(at + SEQUENCE);
        offset = Integer.toUnsignedLong(bytes.getInt(at + MESSAGE_OFFSET));
        return bytes.getInt(at + QUEUE) == opcode.queue ? null : Termination.INVALID_QUEUE;
    }

    /** Writes the headers into an FPDU, and returns the segment's size with its payload. */
    int encode(ByteBuffer bytes, int at) {
        int control = (opcode.isTagged() ? TAGGED : 0) | (last ? LAST : 0) | DDP_VERSION | RDMAP_VERSION | opcode.code;
        bytes.putChar(at + CONTROL, (char) control).putInt(at + KEY, key);
        if (opcode.isTagged()) {
            bytes.putLong(at + TAGGED_OFFSET, offset);
        } else {
            bytes.putInt(at + QUEUE, opcode.queue).putInt(at + SEQUENCE, sequence)
                    .putInt(at + MESSAGE_OFFSET, (int) offset);
        }
        return payloadOffset(opcode) - Fpdu.LENGTH_BYTES + payloadBytes;
    }
}
