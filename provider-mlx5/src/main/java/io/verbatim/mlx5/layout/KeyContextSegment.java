package io.verbatim.mlx5.layout;

import static io.verbatim.uverbs.layout.BigEndian.BE32;
import static io.verbatim.uverbs.layout.BigEndian.BE64;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemorySegment;

/**
 * The second block of a UMR WQE: a memory key's new fields, big-endian. The adapter reads only those that the
 * {@link UmrControlSegment} selects, so the others stay stale. Source: rdma-core v65, struct
 * mlx5_wqe_mkey_context_seg.
 *
 * <pre>
 * 0      1   2        3   4            7         8   16              24       32   64
 * +------+---+--------+---+------------+---------+---+---------------+--------+----+
 * | free |   | access |   | queue pair | key tag |   | start address | length |    |
 * +------+---+--------+---+------------+---------+---+---------------+--------+----+
 * </pre>
 */
public final class KeyContextSegment {
    public static final int SIZE = 64;
    /** A key is an index and a tag; a bind changes only the tag. */
    public static final int TAG_MASK = 0xff;

    public static final int LOCAL_WRITE = 0x08;
    public static final int REMOTE_READ = 0x10;
    public static final int REMOTE_WRITE = 0x20;
    public static final int REMOTE_ATOMIC = 0x40;

    private static final int ACCESS_OFFSET = 2;
    private static final int OWNER_OFFSET = 4;
    private static final int START_OFFSET = 16;
    private static final int LENGTH_OFFSET = 24;
    private static final byte FREE = 0x40;
    private static final int NO_QUEUE_PAIR = 0xff_ffff;

    private KeyContextSegment() {
    }

    public static void encodeFree(MemorySegment ring, long at) {
        ring.set(JAVA_BYTE, at, FREE);
        ring.set(BE32, at + OWNER_OFFSET, NO_QUEUE_PAIR << Byte.SIZE);
    }

    public static void encodeOwner(MemorySegment ring, long at, int queuePair, int key, int access) {
        ring.set(JAVA_BYTE, at, (byte) 0);
        ring.set(JAVA_BYTE, at + ACCESS_OFFSET, (byte) access);
        ring.set(BE32, at + OWNER_OFFSET, queuePair << Byte.SIZE | (key & TAG_MASK));
    }

    public static void encodeRange(MemorySegment ring, long at, long start, long length) {
        ring.set(BE64, at + START_OFFSET, start);
        ring.set(BE64, at + LENGTH_OFFSET, length);
    }

    public static boolean isFree(MemorySegment ring, long at) {
        return (ring.get(JAVA_BYTE, at) & FREE) != 0;
    }

    public static int access(MemorySegment ring, long at) {
        return Byte.toUnsignedInt(ring.get(JAVA_BYTE, at + ACCESS_OFFSET));
    }

    public static int queuePair(MemorySegment ring, long at) {
        return ring.get(BE32, at + OWNER_OFFSET) >>> Byte.SIZE;
    }

    public static int tag(MemorySegment ring, long at) {
        return ring.get(BE32, at + OWNER_OFFSET) & TAG_MASK;
    }

    public static long start(MemorySegment ring, long at) {
        return ring.get(BE64, at + START_OFFSET);
    }

    public static long length(MemorySegment ring, long at) {
        return ring.get(BE64, at + LENGTH_OFFSET);
    }
}
