package io.verbatim.mlx5.layout;

import static io.verbatim.uverbs.layout.BigEndian.BE32;
import static io.verbatim.uverbs.layout.BigEndian.LOW_24_BITS;

import java.lang.foreign.MemorySegment;

/**
 * An event queue entry that reports a completion event, big-endian. Event queues are the kernel's: no user driver sees
 * one. Source: Linux 6.12, struct mlx5_eqe.
 *
 * <pre>
 * 0   1          2                 56                 60          63      64
 * +---+----------+-----------------+------------------+-----------+-------+
 * |   | type (0) |                 | completion queue |           | owner |
 * +---+----------+-----------------+------------------+-----------+-------+
 * </pre>
 */
public final class Eqe {
    public static final int SIZE = 64;

    private static final int COMPLETION_QUEUE_OFFSET = 56;
    private static final int OWNER_WORD_OFFSET = 60;
    private static final int OWNER = 1;

    private Eqe() {
    }

    /** Makes an entry look like one of the lap before the first. */
    public static void initialize(MemorySegment ring, long at) {
        ring.set(BE32, at + OWNER_WORD_OFFSET, OWNER);
    }

    public static void encode(MemorySegment ring, long at, int completionQueue, boolean oddLap) {
        ring.set(BE32, at + COMPLETION_QUEUE_OFFSET, completionQueue);
        ring.set(BE32, at + OWNER_WORD_OFFSET, oddLap ? OWNER : 0);
    }

    public static boolean isReady(MemorySegment ring, long at, boolean oddLap) {
        return ((ring.get(BE32, at + OWNER_WORD_OFFSET) & OWNER) != 0) == oddLap;
    }

    public static int completionQueue(MemorySegment ring, long at) {
        return ring.get(BE32, at + COMPLETION_QUEUE_OFFSET) & LOW_24_BITS;
    }
}
