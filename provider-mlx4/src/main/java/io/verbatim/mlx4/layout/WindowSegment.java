package io.verbatim.mlx4.layout;

import static io.verbatim.uverbs.layout.BigEndian.BE32;
import static io.verbatim.uverbs.layout.BigEndian.BE64;
import static io.verbatim.uverbs.layout.BigEndian.pair;

import io.verbatim.Access;
import io.verbatim.spi.WindowBinding;
import java.lang.foreign.MemorySegment;

/**
 * The operands of a bind and of a local invalidate: structs mlx4_wqe_bind_seg and mlx4_wqe_local_inval_seg.
 *
 * <pre>
 *             0        4      8         12           16        24       32
 *             +--------+------+---------+------------+---------+--------+
 * bind        | rights | type | new key | region key | address | length |
 * invalidate  | 0      | 0    | key     | 0          | 0       | 0      |
 *             +--------+------+---------+------------+---------+--------+
 * </pre>
 */
public final class WindowSegment {
    public static final int SIZE = 32;

    public static final int REMOTE_READ = 1 << 29;
    public static final int REMOTE_WRITE = 1 << 30;
    public static final int REMOTE_ATOMIC = 1 << 31;

    private static final int TYPE_2 = 1 << 31;
    private static final int TYPE_OFFSET = 4;
    private static final int KEY_OFFSET = 8;
    private static final int REGION_KEY_OFFSET = 12;
    private static final int ADDRESS_OFFSET = 16;
    private static final int LENGTH_OFFSET = 24;

    private WindowSegment() {
    }

    public static void encodeBind(MemorySegment ring, long at, WindowBinding bind) {
        int rights = (bind.grants(Access.REMOTE_READ) ? REMOTE_READ : 0)
                | (bind.grants(Access.REMOTE_WRITE) ? REMOTE_WRITE : 0)
                | (bind.grants(Access.REMOTE_ATOMIC) ? REMOTE_ATOMIC : 0);
        ring.set(BE64, at, pair(rights, TYPE_2));
        ring.set(BE64, at + KEY_OFFSET, pair(bind.newKey(), bind.region().localKey()));
        ring.set(BE64, at + ADDRESS_OFFSET, bind.address());
        ring.set(BE64, at + LENGTH_OFFSET, bind.length());
    }

    public static void encodeInvalidate(MemorySegment ring, long at, int key) {
        ring.set(BE64, at, 0);
        ring.set(BE64, at + KEY_OFFSET, pair(key, 0));
        ring.set(BE64, at + ADDRESS_OFFSET, 0);
        ring.set(BE64, at + LENGTH_OFFSET, 0);
    }

    public static int rights(MemorySegment ring, long at) {
        return ring.get(BE32, at);
    }

    /** Whether it binds a type 2 window, and not one that is addressed from zero. */
    public static boolean isPlainType2(MemorySegment ring, long at) {
        return ring.get(BE32, at + TYPE_OFFSET) == TYPE_2;
    }

    public static int key(MemorySegment ring, long at) {
        return ring.get(BE32, at + KEY_OFFSET);
    }

    public static int regionKey(MemorySegment ring, long at) {
        return ring.get(BE32, at + REGION_KEY_OFFSET);
    }

    public static long address(MemorySegment ring, long at) {
        return ring.get(BE64, at + ADDRESS_OFFSET);
    }

    public static long length(MemorySegment ring, long at) {
        return ring.get(BE64, at + LENGTH_OFFSET);
    }
}
