package io.verbatim.mlx5.layout;

import static io.verbatim.uverbs.layout.BigEndian.LOW_24_BITS;
import static io.verbatim.uverbs.layout.BigEndian.pair;

/**
 * A user access region (UAR): one page of write-only, big-endian registers. Each queue belongs to one UAR, and the
 * adapter obeys its doorbells only through that page. Source: Linux 6.12, include/linux/mlx5/{doorbell,cq,device}.h.
 *
 * <pre>
 * 0x020  completion queue doorbell, one 64-bit store: arm word, queue number
 * 0x040  event queue doorbell that also arms: queue number (8 bits), consumer index (24 bits)
 * 0x048  event queue doorbell that does not
 * 0x800  send register 0: even half, odd half     The kernel's reply gives a register's size, usually 512.
 * 0xa00  send register 1                          A half takes a WQE's head (a doorbell), or a whole
 * 0xc00  send registers 2 and 3, the kernel's     WQE in blocks of 64 bytes (BlueFlame).
 * </pre>
 */
public final class UarPage {
    public static final int SIZE = 4096;
    public static final int COMPLETION_DOORBELL = 0x020;
    public static final int EVENT_DOORBELL_WITH_ARM = 0x040;
    public static final int EVENT_DOORBELL = 0x048;
    public static final int SEND_REGISTERS = 0x800;
    public static final int REGISTERS = 4;
    /** Queue pairs of user space get only the first two. */
    public static final int USER_REGISTERS = 2;

    /** The arm sequence number counts completion events, in two bits. */
    public static final int SEQUENCE_MASK = 3;

    private static final int SEQUENCE_SHIFT = 28;
    private static final int SOLICITED_ONLY = 1 << 24;
    private static final int EVENT_QUEUE_SHIFT = 24;

    private UarPage() {
    }

    public static int sendRegister(int index, int registerSize) {
        return SEND_REGISTERS + index * registerSize;
    }

    /** The word that goes both into the arm record and into the doorbell. */
    public static int armWord(int sequence, boolean solicitedOnly, int consumerIndex) {
        return (sequence & SEQUENCE_MASK) << SEQUENCE_SHIFT | (solicitedOnly ? SOLICITED_ONLY : 0)
                | (consumerIndex & LOW_24_BITS);
    }

    public static long completionDoorbell(int armWord, int completionQueue) {
        return pair(armWord, completionQueue);
    }

    public static int armWord(long completionDoorbell) {
        return (int) (completionDoorbell >>> Integer.SIZE);
    }

    public static int completionQueue(long completionDoorbell) {
        return (int) completionDoorbell & LOW_24_BITS;
    }

    public static int sequence(int armWord) {
        return armWord >>> SEQUENCE_SHIFT & SEQUENCE_MASK;
    }

    public static boolean solicitedOnly(int armWord) {
        return (armWord & SOLICITED_ONLY) != 0;
    }

    public static int eventDoorbell(int eventQueue, int consumerIndex) {
        return eventQueue << EVENT_QUEUE_SHIFT | (consumerIndex & LOW_24_BITS);
    }

    public static int eventQueue(int eventDoorbell) {
        return eventDoorbell >>> EVENT_QUEUE_SHIFT;
    }

    /** How far a producer is ahead of the 24-bit consumer index in an arm word, an event doorbell or a record. */
    public static int unconsumed(int produced, int word) {
        return (produced - word) & LOW_24_BITS;
    }
}
