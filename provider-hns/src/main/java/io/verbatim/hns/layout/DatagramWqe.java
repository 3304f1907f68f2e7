package io.verbatim.hns.layout;

import static io.verbatim.uverbs.layout.BigEndian.BE64;
import static io.verbatim.uverbs.layout.LittleEndian.LE32;
import static io.verbatim.uverbs.layout.LittleEndian.LE64;
import static io.verbatim.uverbs.layout.LittleEndian.pair;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import io.verbatim.AddressVector;
import io.verbatim.Gid;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;

/**
 * A UD send, which only HIP09 lets applications post. It starts like a {@link SendWqe}, and all its SGEs lie in the
 * extended ring. Up to 8 inline bytes are spread over the fields that they make needless.
 *
 * <pre>
 *  6  inline bytes 0 and 1
 * 12  domain 23:0;  15  inline byte 2
 * 16  inline bytes 3 to 5
 * 20  inline bytes 6 and 7;  22  UDP source port
 * 24  queue key;  28  destination queue pair
 * 32  VLAN 15:0, hop limit 23:16, traffic class 31:24
 * 36  flow label 19:0, service level 23:20
 * 40  MAC address;  46  source GID index
 * 48  destination GID, in network order
 * </pre>
 */
public final class DatagramWqe {
    public static final int INLINE_SIZE = 8;
    private static final ValueLayout.OfShort LE16 = JAVA_SHORT_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);
    private static final int INLINE_TAIL = 20;
    private static final int SOURCE_PORT = 22;
    private static final int QUEUE_KEY = 24;
    private static final int QUEUE_PAIR = 28;
    private static final int ROUTE = 32;
    private static final int HOP_LIMIT = 34;
    private static final int TRAFFIC_CLASS = 35;
    private static final int FLOW = 36;
    private static final int MAC = 40;
    private static final int GID_HIGH = 48;
    private static final int GID_LOW = 56;
    private static final int FLOW_LABEL_BITS = 20;
    private static final int SERVICE_LEVEL_MASK = 0xf;
    private static final int LOW_16_BITS = 0xffff;
    private static final int INLINE_BYTE_2 = 16;
    private static final int INLINE_BYTE_3 = 24;
    private static final int INLINE_BYTE_6 = 48;

    private DatagramWqe() {
    }

    /** Writes what depends only on the path into a blank WQE. The MAC's first byte is in bits 47 to 40. */
    public static void encodePath(MemorySegment wqe, AddressVector path, long mac, int sourcePort) {
        Gid gid = path.gid().orElseThrow();
        wqe.set(LE16, SOURCE_PORT, (short) sourcePort);
        wqe.set(JAVA_BYTE, HOP_LIMIT, (byte) path.hopLimit());
        wqe.set(JAVA_BYTE, TRAFFIC_CLASS, (byte) path.trafficClass());
        wqe.set(LE32, FLOW, path.serviceLevel() << FLOW_LABEL_BITS | path.flowLabel());
        wqe.set(BE64, MAC, mac << Short.SIZE | (long) path.sourceGidIndex() << Byte.SIZE);
        wqe.set(BE64, GID_HIGH, gid.high());
        wqe.set(BE64, GID_LOW, gid.low());
    }

    /** {@code path} is a WQE from {@link #encodePath}. */
    public static void encodeDestination(MemorySegment ring, long at, MemorySegment path, int queuePair, int queueKey) {
        ring.set(LE16, at + SOURCE_PORT, path.get(LE16, SOURCE_PORT));
        ring.set(LE64, at + QUEUE_KEY, pair(queueKey, queuePair & SendWqe.LOW_24_BITS));
        for (int word = ROUTE; word < SendWqe.SIZE; word += Long.BYTES) {
            ring.set(LE64, at + word, path.get(LE64, word));
        }
    }

    /**
     * Writes inline bytes 2 to 7, with the fields that share their words.
     *
     * @param data the bytes as a little-endian number
     * @return the length word, with bytes 0 and 1
     */
    public static int encodeInline(MemorySegment ring, long at, long data, int length, int immediate, int domain) {
        SendWqe.encodeCounts(ring, at, immediate, (int) (data >>> INLINE_BYTE_2), domain);
        SendWqe.encodeExtension(ring, at, (int) (data >>> INLINE_BYTE_3) & SendWqe.LOW_24_BITS);
        ring.set(LE16, at + INLINE_TAIL, (short) (data >>> INLINE_BYTE_6));
        return (int) data << Short.SIZE | length;
    }

    public static long inlineData(MemorySegment ring, long at) {
        return SendWqe.length(ring, at) >>> Short.SIZE | (long) SendWqe.sges(ring, at) << INLINE_BYTE_2
                | (long) SendWqe.firstExtended(ring, at) << INLINE_BYTE_3
                | (long) ring.get(LE16, at + INLINE_TAIL) << INLINE_BYTE_6;
    }

    public static int inlineLength(MemorySegment ring, long at) {
        return SendWqe.length(ring, at) & LOW_16_BITS;
    }

    public static int domain(MemorySegment ring, long at) {
        return ring.get(LE32, at + SendWqe.COUNT) & SendWqe.LOW_24_BITS;
    }

    public static int queueKey(MemorySegment ring, long at) {
        return ring.get(LE32, at + QUEUE_KEY);
    }

    public static int queuePair(MemorySegment ring, long at) {
        return ring.get(LE32, at + QUEUE_PAIR) & SendWqe.LOW_24_BITS;
    }

    public static int hopLimit(MemorySegment ring, long at) {
        return Byte.toUnsignedInt(ring.get(JAVA_BYTE, at + HOP_LIMIT));
    }

    public static int trafficClass(MemorySegment ring, long at) {
        return Byte.toUnsignedInt(ring.get(JAVA_BYTE, at + TRAFFIC_CLASS));
    }

    public static int flowLabel(MemorySegment ring, long at) {
        return ring.get(LE32, at + FLOW) & ((1 << FLOW_LABEL_BITS) - 1);
    }

    public static int serviceLevel(MemorySegment ring, long at) {
        return ring.get(LE32, at + FLOW) >>> FLOW_LABEL_BITS & SERVICE_LEVEL_MASK;
    }

    public static long gidHigh(MemorySegment ring, long at) {
        return ring.get(BE64, at + GID_HIGH);
    }

    public static long gidLow(MemorySegment ring, long at) {
        return ring.get(BE64, at + GID_LOW);
    }
}
