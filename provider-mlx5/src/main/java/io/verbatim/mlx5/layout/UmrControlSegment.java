package io.verbatim.mlx5.layout;

import static io.verbatim.uverbs.layout.BigEndian.BE64;

import io.verbatim.uverbs.layout.ScatterList;
import java.lang.foreign.MemorySegment;

/**
 * Says which fields of a memory key a UMR WQE changes, and what the adapter checks first; big-endian. The key itself is
 * the control segment's immediate. Source: rdma-core v65, struct mlx5_wqe_umr_ctrl_seg.
 *
 * <pre>
 * 0       1   4                   6                    8            16         48
 * +-------+---+-------------------+--------------------+------------+----------+
 * | flags |   | translation units | translation offset | field mask | reserved |
 * +-------+---+-------------------+--------------------+------------+----------+
 * </pre>
 *
 * Only the two forms that type 2 windows use are defined here.
 */
public final class UmrControlSegment {
    public static final int SIZE = 48;
    /** A bind ends with one block: a data segment that names the region's bytes, and zeros. */
    public static final int TRANSLATION_SIZE = 64;

    private static final int MASK_OFFSET = 8;
    private static final int RESERVED_OFFSET = 16;
    private static final int FLAGS_SHIFT = 56;
    private static final int UNITS_SHIFT = 16;

    private static final long INLINE_TRANSLATION = 0x80;
    private static final long CHECK_FREE = 0x20;
    private static final long HAS_TRANSLATION_OFFSET = 0x10;
    private static final long CHECK_QUEUE_PAIR = 0x08;

    private static final long LENGTH = 1L;
    private static final long START = 1L << 6;
    private static final long KEY = 1L << 13;
    private static final long QUEUE_PAIR = 1L << 14;
    private static final long ACCESS = 0xfL << 18;
    private static final long FREE = 1L << 29;

    private static final long BIND = (INLINE_TRANSLATION | HAS_TRANSLATION_OFFSET | CHECK_FREE) << FLAGS_SHIFT
            | (long) (TRANSLATION_SIZE / Wqe.UNIT_SIZE) << UNITS_SHIFT;
    private static final long INVALIDATE =
            (INLINE_TRANSLATION | HAS_TRANSLATION_OFFSET | CHECK_QUEUE_PAIR) << FLAGS_SHIFT;
    private static final long INVALIDATE_MASK = FREE | KEY | QUEUE_PAIR;
    private static final long BIND_MASK = INVALIDATE_MASK | LENGTH | START | ACCESS;

    private UmrControlSegment() {
    }

    public static void encodeBind(MemorySegment ring, long at) {
        encode(ring, at, BIND, BIND_MASK);
    }

    public static void encodeInvalidate(MemorySegment ring, long at) {
        encode(ring, at, INVALIDATE, INVALIDATE_MASK);
    }

    public static void encodeTranslation(MemorySegment ring, long at, long address, int length, int regionKey) {
        ScatterList.encodeEntry(ring, at, address, length, regionKey);
        zero(ring, at + ScatterList.ENTRY_SIZE, at + TRANSLATION_SIZE);
    }

    public static boolean isBind(MemorySegment ring, long at) {
        return ring.get(BE64, at) == BIND && ring.get(BE64, at + MASK_OFFSET) == BIND_MASK;
    }

    public static boolean isInvalidate(MemorySegment ring, long at) {
        return ring.get(BE64, at) == INVALIDATE && ring.get(BE64, at + MASK_OFFSET) == INVALIDATE_MASK;
    }

    private static void encode(MemorySegment ring, long at, long flagsAndUnits, long mask) {
        ring.set(BE64, at, flagsAndUnits);
        ring.set(BE64, at + MASK_OFFSET, mask);
        zero(ring, at + RESERVED_OFFSET, at + SIZE);
    }

    private static void zero(MemorySegment ring, long from, long to) {
        for (long at = from; at < to; at += Long.BYTES) {
            ring.set(BE64, at, 0);
        }
    }
}
