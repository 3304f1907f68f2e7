package io.verbatim.mlx4.layout;

import static io.verbatim.uverbs.layout.BigEndian.BE16;
import static io.verbatim.uverbs.layout.BigEndian.BE32;
import static io.verbatim.uverbs.layout.BigEndian.BE64;
import static io.verbatim.uverbs.layout.BigEndian.LOW_24_BITS;
import static io.verbatim.uverbs.layout.BigEndian.pair;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.verbatim.AddressVector;
import io.verbatim.Gid;
import io.verbatim.uverbs.driver.NextHop;
import java.lang.foreign.MemorySegment;

/**
 * The destination of a UD send: struct mlx4_wqe_datagram_seg.
 *
 * <pre>
 *  0  tagged (bit 29), port (25:24), domain  |  5  global (bit 7), path bits  |  6  LID
 *  9  source GID index  |  10  rate  |  11  hop limit  |  12  level (31:28), traffic class (27:20), flow label
 * 16  GID
 * 32  queue pair  |  36  queue key  |  40  priority (15:13), VLAN  |  42  MAC
 * </pre>
 *
 * On Ethernet the level has only its three upper bits.
 */
public final class DatagramSegment {
    public static final int SIZE = 48;

    private static final int PORT_SHIFT = 24;
    private static final int PORT_MASK = 0x3;
    private static final int TAGGED = 1 << 29;
    private static final int PATH_BITS_OFFSET = 5;
    private static final int GLOBAL = 0x80;
    private static final int LID_OFFSET = 6;
    private static final int GID_INDEX_OFFSET = 9;
    private static final int RATE_OFFSET = 10;
    /** The adapter's code for a rate limit is the {@code ibv_rate} plus this. */
    private static final int RATE_BASE = 5;
    private static final int HOP_LIMIT_OFFSET = 11;
    private static final int CLASS_OFFSET = 12;
    private static final int LEVEL_SHIFT = 28;
    private static final int ETHERNET_LEVEL_SHIFT = 29;
    private static final int TRAFFIC_CLASS_SHIFT = 20;
    private static final int FLOW_LABEL_MASK = 0xf_ffff;
    private static final int GID_OFFSET = 16;
    private static final int QUEUE_PAIR_OFFSET = 32;
    private static final int QUEUE_KEY_OFFSET = 36;
    private static final int LINK_OFFSET = 40;
    private static final int PRIORITY_SHIFT = 13;
    private static final int MAC_BITS = 48;
    /** As Linux's own driver writes it. The adapter goes by the tagged bit, and ignores both fields on InfiniBand. */
    private static final int NO_VLAN = 0xffff;
    private static final long NO_NEIGHBOUR = -1;

    private DatagramSegment() {
    }

    /** Makes a segment that names only its own port and domain. */
    public static void encodeOrigin(MemorySegment ring, long at, int port, int domain) {
        for (int offset = 0; offset < SIZE; offset += Long.BYTES) {
            ring.set(BE64, at + offset, 0);
        }
        ring.set(BE32, at, port << PORT_SHIFT | domain);
    }

    /** Adds the path to a template that has its origin. */
    public static void encodePath(MemorySegment template, AddressVector path, boolean ethernet) {
        int pathBits = ethernet ? 0 : path.sourcePathBits();
        int classes = path.serviceLevel() << (ethernet ? ETHERNET_LEVEL_SHIFT : LEVEL_SHIFT);
        Gid gid = path.gid().orElse(null);
        if (gid != null) {
            pathBits |= GLOBAL;
            classes |= path.trafficClass() << TRAFFIC_CLASS_SHIFT | path.flowLabel();
            template.set(JAVA_BYTE, GID_INDEX_OFFSET, (byte) path.sourceGidIndex());
            template.set(JAVA_BYTE, HOP_LIMIT_OFFSET, (byte) path.hopLimit());
            template.set(BE64, GID_OFFSET, gid.high());
            template.set(BE64, GID_OFFSET + Long.BYTES, gid.low());
        }
        template.set(JAVA_BYTE, PATH_BITS_OFFSET, (byte) pathBits);
        template.set(BE16, LID_OFFSET, (short) (ethernet ? 0 : path.lid()));
        template.set(JAVA_BYTE, RATE_OFFSET, (byte) (path.staticRate() == 0 ? 0 : path.staticRate() + RATE_BASE));
        template.set(BE32, CLASS_OFFSET, classes);
        template.set(BE64, LINK_OFFSET, NO_NEIGHBOUR);
    }

    /** Adds the next hop on Ethernet to a template. */
    public static void encodeNextHop(MemorySegment template, NextHop hop, int priority) {
        long tag = NO_VLAN;
        if (hop.vlan().isPresent()) {
            tag = (long) priority << PRIORITY_SHIFT | hop.vlan().getAsInt();
            template.set(BE32, 0, template.get(BE32, 0) | TAGGED);
        }
        template.set(BE64, LINK_OFFSET, tag << MAC_BITS | hop.mac());
    }

    public static void encode(MemorySegment ring, long at, MemorySegment template, int queuePair, int queueKey) {
        MemorySegment.copy(template, 0, ring, at, SIZE);
        ring.set(BE64, at + QUEUE_PAIR_OFFSET, pair(queuePair, queueKey));
    }

    public static int port(MemorySegment ring, long at) {
        return (ring.get(BE32, at) >>> PORT_SHIFT) & PORT_MASK;
    }

    public static boolean isGlobal(MemorySegment ring, long at) {
        return (ring.get(JAVA_BYTE, at + PATH_BITS_OFFSET) & GLOBAL) != 0;
    }

    public static int lid(MemorySegment ring, long at) {
        return Short.toUnsignedInt(ring.get(BE16, at + LID_OFFSET));
    }

    public static int hopLimit(MemorySegment ring, long at) {
        return Byte.toUnsignedInt(ring.get(JAVA_BYTE, at + HOP_LIMIT_OFFSET));
    }

    public static int serviceLevel(MemorySegment ring, long at, boolean ethernet) {
        return ring.get(BE32, at + CLASS_OFFSET) >>> (ethernet ? ETHERNET_LEVEL_SHIFT : LEVEL_SHIFT);
    }

    public static int trafficClass(MemorySegment ring, long at) {
        return Byte.toUnsignedInt((byte) (ring.get(BE32, at + CLASS_OFFSET) >>> TRAFFIC_CLASS_SHIFT));
    }

    public static int flowLabel(MemorySegment ring, long at) {
        return ring.get(BE32, at + CLASS_OFFSET) & FLOW_LABEL_MASK;
    }

    public static long gidHigh(MemorySegment ring, long at) {
        return ring.get(BE64, at + GID_OFFSET);
    }

    public static long gidLow(MemorySegment ring, long at) {
        return ring.get(BE64, at + GID_OFFSET + Long.BYTES);
    }

    public static int queuePair(MemorySegment ring, long at) {
        return ring.get(BE32, at + QUEUE_PAIR_OFFSET) & LOW_24_BITS;
    }

    public static int queueKey(MemorySegment ring, long at) {
        return ring.get(BE32, at + QUEUE_KEY_OFFSET);
    }
}
