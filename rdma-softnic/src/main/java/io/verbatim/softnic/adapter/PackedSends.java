package io.verbatim.softnic.adapter;

import io.verbatim.Operation;

/**
 * The form in which a link carries consecutive short sends of an RC queue pair, so that both ends can treat them in one
 * loop. It crosses processes, and belongs to the local link's version. The word is in the host's order.
 *
 * <pre>
 * bit 0    16      32          64
 * +--------+-------+-----------+-----------------------------------+---------------
 * | length | flags | immediate | data, up to a multiple of 8 bytes | the next send
 * +--------+-------+-----------+-----------------------------------+---------------
 * </pre>
 */
public final class PackedSends {
    public static final int WORD_BYTES = Long.BYTES;
    public static final int LONGEST = 2047;
    /** In one pack. */
    public static final int MOST_SENDS = 32;
    /** No send is added to a longer pack. */
    static final int FULL_BYTES = 2048;
    public static final int LARGEST_BYTES = FULL_BYTES + bytesFor(LONGEST);

    private static final int SOLICITED = 1 << 16;
    private static final int HAS_IMMEDIATE = 1 << 17;

    private PackedSends() {
    }

    public static boolean takes(Operation operation, long length) {
        return (operation == Operation.SEND || operation == Operation.SEND_WITH_IMMEDIATE) && length <= LONGEST;
    }

    /** The room that a send with so much data takes. */
    public static int bytesFor(int length) {
        return WORD_BYTES + ((length + WORD_BYTES - 1) & -WORD_BYTES);
    }

    public static long word(Operation operation, int length, boolean solicited, int immediate) {
        long word = length | (solicited ? SOLICITED : 0);
        return operation == Operation.SEND ? word : word | HAS_IMMEDIATE | (long) immediate << Integer.SIZE;
    }

    /** Whether a peer's word is well formed, and its send takes no more than {@code room}. */
    public static boolean isValid(long word, long room) {
        return ((int) word & ~(LONGEST | SOLICITED | HAS_IMMEDIATE)) == 0 && bytesFor(length(word)) <= room;
    }

    public static int length(long word) {
        return (int) word & LONGEST;
    }

    public static void describe(long word, Message send) {
        send.operation(operation(word));
        send.length = length(word);
        send.solicited = isSolicited(word);
        send.immediate = immediate(word);
    }

    static Operation operation(long word) {
        return hasImmediate(word) ? Operation.SEND_WITH_IMMEDIATE : Operation.SEND;
    }

    static boolean hasImmediate(long word) {
        return (word & HAS_IMMEDIATE) != 0;
    }

    static int immediate(long word) {
        return hasImmediate(word) ? (int) (word >>> Integer.SIZE) : 0;
    }

    static boolean isSolicited(long word) {
        return (word & SOLICITED) != 0;
    }
}
