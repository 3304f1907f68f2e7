package io.verbatim.mlx5.layout;

import static io.verbatim.uverbs.layout.BigEndian.BE32;
import static io.verbatim.uverbs.layout.BigEndian.BE64;

import java.lang.foreign.MemorySegment;

/**
 * The operands of an atomic, big-endian, each as wide as the target. Sources: rdma-core v65, struct
 * mlx5_wqe_atomic_seg; Linux 6.12, include/linux/mlx5/qp.h.
 *
 * <pre>
 * operand                  0      1          2           3
 * compare-and-swap         swap   compare
 * fetch-and-add            add    (stale)
 * masked compare-and-swap  swap   compare    swap mask   compare mask
 * masked fetch-and-add     add    boundaries
 * </pre>
 *
 * The segment has 16 bytes, or 32 for a masked compare-and-swap of 8 bytes. It starts at offset 32 of its WQE, so it
 * never reaches past the first block. A masked atomic gives its width in the control segment's modifier.
 */
public final class AtomicSegment {
    public static final int SIZE = 16;
    public static final int MAX_SIZE = 32;

    public static final int SWAP_OR_ADD = 0;
    public static final int COMPARE_OR_BOUNDARIES = 1;
    public static final int SWAP_MASK = 2;
    public static final int COMPARE_MASK = 3;

    private static final int MODIFIER_4_BYTES = 0x08;
    private static final int MODIFIER_8_BYTES = 0x09;

    private AtomicSegment() {
    }

    public static int size(int opcode, int width) {
        return opcode == Wqe.MASKED_COMPARE_AND_SWAP && width == Long.BYTES ? MAX_SIZE : SIZE;
    }

    public static int maskedModifier(int width) {
        return width == Long.BYTES ? MODIFIER_8_BYTES : MODIFIER_4_BYTES;
    }

    /** The target's width in bytes, or 0 if the modifier does not suit the opcode. */
    public static int width(int opcode, int modifier) {
        if (!Wqe.isMaskedAtomic(opcode)) {
            return modifier == 0 ? Long.BYTES : 0;
        }
        return switch (modifier) {
            case MODIFIER_8_BYTES -> Long.BYTES;
            case MODIFIER_4_BYTES -> Integer.BYTES;
            default -> 0;
        };
    }

    public static void encodeOperand(MemorySegment ring, long at, int width, int operand, long value) {
        if (width == Long.BYTES) {
            ring.set(BE64, at + (long) operand * Long.BYTES, value);
        } else {
            ring.set(BE32, at + (long) operand * Integer.BYTES, (int) value);
        }
    }

    /** A masked fetch-and-add of 4 bytes leaves these 8 bytes reserved. */
    public static void clearSecondHalf(MemorySegment ring, long at) {
        ring.set(BE64, at + Long.BYTES, 0);
    }

    public static long operand(MemorySegment ring, long at, int width, int operand) {
        return width == Long.BYTES
                ? ring.get(BE64, at + (long) operand * Long.BYTES)
                : Integer.toUnsignedLong(ring.get(BE32, at + (long) operand * Integer.BYTES));
    }
}
