package io.verbatim.mlx5.layout;

import static io.verbatim.uverbs.layout.BigEndian.BE16;
import static io.verbatim.uverbs.layout.BigEndian.BE32;
import static io.verbatim.uverbs.layout.BigEndian.BE64;
import static io.verbatim.uverbs.layout.BigEndian.LOW_24_BITS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.verbatim.Gid;
import java.lang.foreign.MemorySegment;

/**
 * Where a datagram goes, big-endian. It fills the first block of a UD WQE after the control segment. An address handle
 * is one of these, with no queue pair and no queue key yet. Source: rdma-core v65, struct mlx5_wqe_av.
 *
 * <pre>
 * 0           4    8                 12                     13          14                 16
 * +-----------+----+---+-------------+------+---------------+-----------+------------------+
 * | queue key |    | 1 | queue pair  | rate | service level | path bits | LID, or UDP port |
 * +-----------+----+---+-------------+------+---------------+-----------+------------------+
 * 16   20    26              27          28                              32                48
 * +----+-----+---------------+-----------+-----+-----------+------------+-----------------+
 * |    | MAC | traffic class | hop limit | GRH | GID index | flow label | destination GID |
 * +----+-----+---------------+-----------+-----+-----------+------------+-----------------+
 * </pre>
 */
public final class DatagramSegment {
    public static final int SIZE = 48;
    public static final int MAC_OFFSET = 20;
    public static final int MAC_SIZE = 6;

    private static final int QUEUE_PAIR_OFFSET = 8;
    private static final int RATE_AND_LEVEL_OFFSET = 12;
    private static final int PATH_BITS_OFFSET = 13;
    private static final int LID_OR_PORT_OFFSET = 14;
    private static final int TRAFFIC_CLASS_OFFSET = 26;
    private static final int HOP_LIMIT_OFFSET = 27;
    private static final int ROUTE_OFFSET = 28;
    private static final int GID_OFFSET = 32;

    /** Says that the vector has all 48 bytes. */
    private static final int EXTENDED = 0x8000_0000;
    private static final int RATE_SHIFT = 4;
    private static final int SERVICE_LEVEL_MASK = 0xf;
    private static final int PRIORITY_MASK = 0x7;
    private static final int PATH_BITS_MASK = 0x7f;
    private static final int GRH = 1 << 30;
    private static final int GID_INDEX_SHIFT = 20;
    private static final int GID_INDEX_MASK = 0xff;
    private static final int FLOW_LABEL_MASK = 0xf_ffff;

    private DatagramSegment() {
    }

    public static void encodeInfiniBand(MemorySegment vector, int lid, int pathBits, int serviceLevel, int rate) {
        vector.set(JAVA_BYTE, RATE_AND_LEVEL_OFFSET, (byte) (rate << RATE_SHIFT | (serviceLevel & SERVICE_LEVEL_MASK)));
        vector.set(JAVA_BYTE, PATH_BITS_OFFSET, (byte) (pathBits & PATH_BITS_MASK));
        vector.set(BE16, LID_OR_PORT_OFFSET, (short) lid);
    }

    /** On Ethernet the service level is a 3-bit priority, one bit to the left. The UDP port is 0 for RoCE v1. */
    public static void encodeEthernet(MemorySegment vector, int udpSourcePort, int serviceLevel, int rate) {
        vector.set(JAVA_BYTE, RATE_AND_LEVEL_OFFSET, (byte) (rate << RATE_SHIFT | (serviceLevel & PRIORITY_MASK) << 1));
        vector.set(BE16, LID_OR_PORT_OFFSET, (short) udpSourcePort);
    }

    public static void encodeHeaderFields(MemorySegment vector, int trafficClass, int hopLimit) {
        vector.set(JAVA_BYTE, TRAFFIC_CLASS_OFFSET, (byte) trafficClass);
        vector.set(JAVA_BYTE, HOP_LIMIT_OFFSET, (byte) hopLimit);
    }

    /** RoCE always has a global route header, so there the bit that asks for one is reserved. */
    public static void encodeRoute(MemorySegment vector, boolean ethernet, int gidIndex, int flowLabel) {
        vector.set(BE32, ROUTE_OFFSET, (ethernet ? 0 : GRH) | (gidIndex & GID_INDEX_MASK) << GID_INDEX_SHIFT
                | (flowLabel & FLOW_LABEL_MASK));
    }

    public static void encodeGid(MemorySegment vector, Gid gid) {
        vector.set(BE64, GID_OFFSET, gid.high());
        vector.set(BE64, GID_OFFSET + Long.BYTES, gid.low());
    }

    /** Copies an address handle's vector into a WQE, and completes it. */
    public static void encode(MemorySegment ring, long at, MemorySegment vector, int queuePair, int queueKey) {
        for (long offset = 0; offset < SIZE; offset += Long.BYTES) {
            ring.set(BE64, at + offset, vector.get(BE64, offset));
        }
        ring.set(BE32, at, queueKey);
        ring.set(BE32, at + QUEUE_PAIR_OFFSET, EXTENDED | queuePair);
    }

    public static boolean isExtended(MemorySegment ring, long at) {
        return (ring.get(BE32, at + QUEUE_PAIR_OFFSET) & EXTENDED) != 0;
    }

    public static int queueKey(MemorySegment ring, long at) {
        return ring.get(BE32, at);
    }

    public static int queuePair(MemorySegment ring, long at) {
        return ring.get(BE32, at + QUEUE_PAIR_OFFSET) & LOW_24_BITS;
    }

    public static int lidOrPort(MemorySegment ring, long at) {
        return Short.toUnsignedInt(ring.get(BE16, at + LID_OR_PORT_OFFSET));
    }

    public static int serviceLevel(MemorySegment ring, long at, boolean ethernet) {
        int level = ring.get(JAVA_BYTE, at + RATE_AND_LEVEL_OFFSET) & SERVICE_LEVEL_MASK;
        return ethernet ? level >>> 1 : level;
    }

    public static int trafficClass(MemorySegment ring, long at) {
        return Byte.toUnsignedInt(ring.get(JAVA_BYTE, at + TRAFFIC_CLASS_OFFSET));
    }

    public static int hopLimit(MemorySegment ring, long at) {
        return Byte.toUnsignedInt(ring.get(JAVA_BYTE, at + HOP_LIMIT_OFFSET));
    }

    public static boolean asksForGlobalRouteHeader(MemorySegment ring, long at) {
        return (ring.get(BE32, at + ROUTE_OFFSET) & GRH) != 0;
    }

    public static long gidHigh(MemorySegment ring, long at) {
        return ring.get(BE64, at + GID_OFFSET);
    }

    public static long gidLow(MemorySegment ring, long at) {
        return ring.get(BE64, at + GID_OFFSET + Long.BYTES);
    }

    public static int flowLabel(MemorySegment ring, long at) {
        return ring.get(BE32, at + ROUTE_OFFSET) & FLOW_LABEL_MASK;
    }
}
