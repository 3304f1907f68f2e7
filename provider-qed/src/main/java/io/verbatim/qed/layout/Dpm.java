package io.verbatim.qed.layout;

import static io.verbatim.uverbs.layout.LittleEndian.pair;

/**
 * A direct packet mode burst: a request pushed through the start of the doorbell page in 64-bit stores, so that the
 * device need not fetch it. Its header is a send doorbell followed by 32 bits of parameters.
 *
 * <pre>
 * bits  5:0               7:6    15:8     26:16          28            29          30
 *       | words, header's | kind | opcode | packet bytes | acknowledge | solicited | signalled |
 *       | included        |      |               enhanced bursts only                          |
 * </pre>
 *
 * A legacy burst carries the WQE, each 8 bytes reversed. An enhanced one carries the RoCE packet after its base
 * header, in network order: a write's address, key and length, then any immediate or key, then the data.
 */
public final class Dpm {
    /** The window's size in the doorbell page. */
    public static final int WINDOW = 320;
    public static final int LEGACY = 0;
    public static final int ENHANCED = 1;
    /** A write's address, key and length. */
    public static final int REMOTE_BYTES = 16;

    private static final int WORDS_MASK = 0x3f;
    private static final int KIND_SHIFT = 6;
    private static final int KIND_MASK = 0x3;
    private static final int OPCODE_SHIFT = 8;
    private static final int BYTES_SHIFT = 16;
    private static final int ACKNOWLEDGE = 1 << 28;
    private static final int SOLICITED = 1 << 29;
    private static final int SIGNALED = 1 << 30;
    /** InfiniBand's opcodes for a message of one packet, by WQE type. */
    private static final int[] OPCODES = {0x04, 0x05, 0x17, 0x0a, 0x0b};

    private Dpm() {
    }

    public static long legacyHeader(int doorbell, int elements) {
        return pair(doorbell, wordsFor(elements * Chain.ELEMENT) | LEGACY << KIND_SHIFT);
    }

    /**
     * The header for a packet.
     *
     * @param control that of a send or write WQE with {@code length} bytes of data
     * @param alwaysAcknowledge false for old firmware, which reads that bit as "signalled"
     */
    public static long enhancedHeader(int doorbell, int control, int length, boolean alwaysAcknowledge) {
        int type = SendWqe.type(control);
        int bytes = headerBytes(type) + length;
        boolean signaled = (control & SendWqe.SIGNALED) != 0;
        return pair(doorbell, wordsFor(bytes) | ENHANCED << KIND_SHIFT | OPCODES[type] << OPCODE_SHIFT
                | bytes << BYTES_SHIFT | (alwaysAcknowledge || signaled ? ACKNOWLEDGE : 0)
                | ((control & SendWqe.SOLICITED) != 0 ? SOLICITED : 0) | (signaled ? SIGNALED : 0));
    }

    /** The bytes of an enhanced burst's packet that come before the data. */
    public static int headerBytes(int type) {
        return (SendWqe.isSend(type) ? 0 : REMOTE_BYTES) + (SendWqe.hasImmediateOrKey(type) ? Integer.BYTES : 0);
    }

    public static int words(long header) {
        return parameters(header) & WORDS_MASK;
    }

    public static int kind(long header) {
        return parameters(header) >>> KIND_SHIFT & KIND_MASK;
    }

    public static int parameters(long header) {
        return (int) (header >>> Integer.SIZE);
    }

    private static int wordsFor(int payloadBytes) {
        return 1 + Math.ceilDiv(payloadBytes, Long.BYTES);
    }
}
