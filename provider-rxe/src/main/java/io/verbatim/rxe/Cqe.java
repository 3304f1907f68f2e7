package io.verbatim.rxe;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbatim.CompletionStatus;
import io.verbatim.Operation;
import io.verbatim.spi.CompletionSink;
import io.verbatim.spi.linux.VerbsCodes;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;

/**
 * A completion ({@code ib_uverbs_wc}). A failed one has only its id, status and queue pair.
 *
 * <pre>
 * 0    8        12       20       24                 28           32       36
 * +----+--------+--------+--------+------------------+------------+--------+-------+
 * | id | status | opcode | length | immediate or key | queue pair | sender | flags |
 * +----+--------+--------+--------+------------------+------------+--------+-------+
 * </pre>
 */
final class Cqe {
    static final int ID = 0;
    static final int STATUS = 8;
    static final int OPCODE = 12;
    static final int LENGTH = 20;
    static final int IMMEDIATE_OR_KEY = 24;
    static final int QUEUE_PAIR = 28;
    static final int SENDER = 32;
    static final int FLAGS = 36;

    /** rxe writes the kernel's own {@code IB_WC_WITH_INVALIDATE}, which is not libibverbs' bit for it. */
    private static final int WITH_INVALIDATE = 1 << 2;
    private static final ValueLayout.OfInt NETWORK_INT = JAVA_INT.withOrder(ByteOrder.BIG_ENDIAN);

    private Cqe() {
    }

    static int queuePair(MemorySegment ring, long at) {
        return ring.get(JAVA_INT, at + QUEUE_PAIR);
    }

    static void decode(MemorySegment ring, long at, RxeQueuePair queuePair, CompletionSink sink) {
        long id = ring.get(JAVA_LONG, at + ID);
        int ticket = RequestId.ticket(id);
        int status = ring.get(JAVA_INT, at + STATUS);
        if (status != CompletionStatus.SUCCESS.code()) {
            boolean receive = RequestId.isReceive(id);
            CompletionStatus reported = CompletionStatus.ofCode(status);
            sink.failed(queuePair.owner, receive, ticket, receive ? reported : queuePair.causeOf(ticket, reported), 0);
        } else if (RequestId.isReceive(id)) {
            Operation operation = received(ring.get(JAVA_INT, at + OPCODE), ring.get(JAVA_INT, at + FLAGS));
            sink.received(queuePair.owner, ticket, operation, ring.get(JAVA_INT, at + LENGTH),
                    ring.get(operation.hasImmediate() ? NETWORK_INT : JAVA_INT, at + IMMEDIATE_OR_KEY));
            if (queuePair.isDatagram) {
                // RoCE has no LIDs, rxe no service levels, and every packet has its IP header.
                sink.datagramSource(ring.get(JAVA_INT, at + SENDER), 0, 0, true);
            }
        } else {
            Operation operation = RequestId.operation(id);
            boolean fetches = operation == Operation.READ || operation.isAtomic();
            sink.sent(queuePair.owner, ticket, operation, fetches ? ring.get(JAVA_INT, at + LENGTH) : 0);
        }
    }

    private static Operation received(int opcode, int flags) {
        return (flags & WITH_INVALIDATE) != 0 ? Operation.SEND_WITH_INVALIDATE : VerbsCodes.received(opcode, flags);
    }

    static String describe(MemorySegment ring, long at) {
        long id = ring.get(JAVA_LONG, at + ID);
        return "qp=0x%x %s ticket=%d status=%s length=%d".formatted(queuePair(ring, at),
                RequestId.isReceive(id) ? "RECEIVE" : RequestId.operation(id), RequestId.ticket(id),
                CompletionStatus.ofCode(ring.get(JAVA_INT, at + STATUS)), ring.get(JAVA_INT, at + LENGTH));
    }
}
