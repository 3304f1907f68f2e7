package io.verbatim.mlx5.abi;

import static java.nio.ByteOrder.BIG_ENDIAN;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/**
 * The firmware command QUERY_HCA_CAP for the atomic capabilities, and the DEVX method that carries it. The kernel does
 * not report masked atomics in any other way. Big-endian. Source: Linux 6.12, include/linux/mlx5/mlx5_ifc.h.
 *
 * <pre>
 * command   0  opcode      6  modifier: the kind of capability, and whether current or maximal
 * answer    0  status     34  operations     38  sizes (bit n: 2^n bytes)
 * </pre>
 */
public final class FirmwareAbi {
    public static final int OBJECT = 0x1000;
    public static final int GENERAL_COMMAND = 0x1000;
    public static final int COMMAND = 0x1000;
    public static final int ANSWER = 0x1001;

    public static final int COMMAND_SIZE = 16;
    public static final int ANSWER_HEADER_SIZE = 16;
    public static final int ANSWER_SIZE = ANSWER_HEADER_SIZE + 4096;

    public static final int COMPARE_AND_SWAP = 1;
    public static final int FETCH_AND_ADD = 1 << 1;
    public static final int MASKED_COMPARE_AND_SWAP = 1 << 2;
    public static final int MASKED_FETCH_AND_ADD = 1 << 3;

    private static final short QUERY_HCA_CAP = 0x100;
    private static final short CURRENT_ATOMIC_CAPABILITIES = 3 << 1 | 1;
    private static final int MODIFIER_OFFSET = 6;
    private static final int OPERATIONS_OFFSET = ANSWER_HEADER_SIZE + 18;
    private static final int SIZES_OFFSET = ANSWER_HEADER_SIZE + 22;
    private static final ValueLayout.OfShort BE16 = ValueLayout.JAVA_SHORT.withOrder(BIG_ENDIAN);

    private FirmwareAbi() {
    }

    public static void encodeAtomicQuery(MemorySegment command) {
        command.set(BE16, 0, QUERY_HCA_CAP);
        command.set(BE16, MODIFIER_OFFSET, CURRENT_ATOMIC_CAPABILITIES);
    }

    public static boolean isAtomicQuery(MemorySegment command) {
        return command.get(BE16, 0) == QUERY_HCA_CAP
                && command.get(BE16, MODIFIER_OFFSET) == CURRENT_ATOMIC_CAPABILITIES;
    }

    /** Since bit n of the sizes stands for 2^n bytes, a set of widths is their sum. */
    public static void encodeAtomicAnswer(MemorySegment answer, int operations, int widths) {
        answer.set(BE16, OPERATIONS_OFFSET, (short) operations);
        answer.set(BE16, SIZES_OFFSET, (short) widths);
    }

    public static int atomicOperations(MemorySegment answer) {
        return Short.toUnsignedInt(answer.get(BE16, OPERATIONS_OFFSET));
    }

    public static int atomicWidths(MemorySegment answer) {
        return Short.toUnsignedInt(answer.get(BE16, SIZES_OFFSET));
    }
}
