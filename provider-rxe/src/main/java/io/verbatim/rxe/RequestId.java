package io.verbatim.rxe;

import io.verbatim.Operation;

/**
 * What the driver puts in a request's {@code wr_id}, which the kernel hands back. A failed completion has no opcode,
 * so this is how it is known for a send or a receive.
 *
 * <pre>
 * 63        62               32        0
 * +---------+----------------+---------+
 * | receive | send operation | ticket  |
 * +---------+----------------+---------+
 * </pre>
 */
final class RequestId {
    private static final Operation[] OPERATIONS = Operation.values();

    private RequestId() {
    }

    static long ofSend(int ticket, Operation operation) {
        return ((long) ordinal(operation) << Integer.SIZE) | Integer.toUnsignedLong(ticket);
    }

    static long ofReceive(int ticket) {
        return Long.MIN_VALUE | Integer.toUnsignedLong(ticket);
    }

    static boolean isReceive(long id) {
        return id < 0;
    }

    static int ticket(long id) {
        return (int) id;
    }

    static Operation operation(long sendId) {
        return OPERATIONS[(int) (sendId >>> Integer.SIZE)];
    }

    @SuppressWarnings("EnumOrdinal") // Only this process reads it back.
    private static int ordinal(Operation operation) {
        return operation.ordinal();
    }
}
