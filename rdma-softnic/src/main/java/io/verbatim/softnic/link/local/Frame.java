package io.verbatim.softnic.link.local;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbatim.Operation;
import io.verbatim.QueuePairType;
import io.verbatim.softnic.adapter.Buffers;
import io.verbatim.softnic.adapter.Message;
import io.verbatim.softnic.adapter.Verdict;
import java.lang.foreign.MemorySegment;
import java.util.List;

/**
 * A fragment of a request, or the answer to one. The header is copied out of the ring before it is checked, so the peer
 * cannot change it afterwards. Reused.
 *
 * <pre>
 * 0      4      5         6       7        8             12       16         20
 * +------+------+---------+-------+--------+-------------+--------+----------+
 * | size | code | service | flags | detail | destination | source | sequence |
 * +------+------+---------+-------+--------+-------------+--------+----------+
 * 20           24       28       32        40    44          48
 * +------------+--------+--------+---------+-----+-----------+---------+
 * | connection | length | offset | address | key | immediate | payload |
 * +------------+--------+--------+---------+-----+-----------+---------+
 * </pre>
 */
final class Frame {
    static final int HEADER_BYTES = 48;
    static final int LARGEST_PAYLOAD = 32 * 1024;
    /** The payload of an atomic: compare, its mask, operand, its mask. */
    static final int OPERAND_BYTES = 4 * Long.BYTES;
    static final int CODE_OFFSET = 4;
    private static final int SERVICE_OFFSET = 5;
    private static final int FLAGS_OFFSET = 6;
    private static final int DETAIL_OFFSET = 7;
    private static final int DESTINATION_OFFSET = 8;
    private static final int SOURCE_OFFSET = 12;
    private static final int SEQUENCE_OFFSET = 16;
    private static final int CONNECTION_OFFSET = 20;
    private static final int LENGTH_OFFSET = 24;
    private static final int OFFSET_OFFSET = 28;
    private static final int ADDRESS_OFFSET = 32;
    private static final int KEY_OFFSET = 40;
    private static final int IMMEDIATE_OFFSET = 44;
    private static final int SOLICITED = 1;
    private static final int GLOBAL = 2;
    private static final int LAST_QUEUE_PAIR = 0xff_ffff;
    private static final int LAST_SERVICE_LEVEL = 15;
    private static final int LAST_RNR_TIMER = 31;

    private static final Codes<Operation> OPERATIONS = new Codes<>(Operation.class,
            List.of(Operation.SEND, Operation.SEND_WITH_IMMEDIATE, Operation.SEND_WITH_INVALIDATE, Operation.WRITE,
                    Operation.WRITE_WITH_IMMEDIATE, Operation.READ, Operation.COMPARE_AND_SWAP, Operation.FETCH_AND_ADD,
                    Operation.MASKED_COMPARE_AND_SWAP, Operation.MASKED_FETCH_AND_ADD));
    private static final Codes<QueuePairType> SERVICES = new Codes<>(QueuePairType.class,
            List.of(QueuePairType.RC, QueuePairType.UC, QueuePairType.UD));
    private static final Codes<Verdict> VERDICTS = new Codes<>(Verdict.class, List.of(Verdict.ACCEPTED,
            Verdict.NOT_READY, Verdict.INVALID_REQUEST, Verdict.ACCESS_VIOLATION, Verdict.OPERATION_FAILED));

    /** Of a request that was read. An answer sets only {@link Message#original}. */
    final Message message = new Message();
    QueuePairType service = QueuePairType.RC;
    int destination;
    int source;
    int sequence;
    /** Chosen by the requester and given back in answers, so that it knows those from before a reset. */
    int connection;
    /** In a request, where this fragment starts in its message; in an answer, how much has been taken. */
    long offset;
    int payloadBytes;
    Verdict verdict = Verdict.ACCEPTED;
    int rnrTimer;
    private final Ring ring;
    private final Buffers payload = new Buffers();

    Frame(Ring ring) {
        this.ring = ring;
    }

    /** Part of the payload of the ring's current frame, in a list that the next call reuses. */
    Buffers payload(int from, int bytes) {
        return payload(from, bytes, payload);
    }

    Buffers payload(int from, int bytes, Buffers list) {
        return list.wrap(ring.memory(), ring.frame() + HEADER_BYTES + from, bytes);
    }

    /** Writes the header from this frame's fields and the request's, and publishes the frame. */
    void publishRequest(Message request) {
        MemorySegment memory = ring.memory();
        long at = ring.frame();
        boolean datagram = service == QueuePairType.UD;
        writeCommon(memory, at, OPERATIONS.of(request.operation),
                datagram ? request.serviceLevel & LAST_SERVICE_LEVEL : 0);
        memory.set(JAVA_BYTE, at + SERVICE_OFFSET, SERVICES.of(service));
        memory.set(JAVA_BYTE, at + FLAGS_OFFSET,
                (byte) ((request.solicited ? SOLICITED : 0) | (request.global ? GLOBAL : 0)));
        memory.set(JAVA_INT, at + LENGTH_OFFSET, (int) request.length);
        memory.set(JAVA_LONG, at + ADDRESS_OFFSET, request.remoteAddress);
        memory.set(JAVA_INT, at + KEY_OFFSET, datagram ? request.queueKey : request.remoteKey);
        memory.set(JAVA_INT, at + IMMEDIATE_OFFSET,
                request.operation.hasImmediate() ? request.immediate : request.keyToInvalidate);
        if (request.operation.isAtomic()) {
            memory.set(JAVA_LONG, at + HEADER_BYTES, request.compare);
            memory.set(JAVA_LONG, at + HEADER_BYTES + Long.BYTES, request.compareMask);
            memory.set(JAVA_LONG, at + HEADER_BYTES + 2 * Long.BYTES, request.operand);
            memory.set(JAVA_LONG, at + HEADER_BYTES + 3 * Long.BYTES, request.operandMask);
        }
        ring.publish(payloadBytes);
    }

    void readRequest(int bytes) {
        MemorySegment memory = ring.memory();
        long at = ring.frame();
        readCommon(memory, at, bytes);
        service = SERVICES.at(memory.get(JAVA_BYTE, at + SERVICE_OFFSET));
        int flags = memory.get(JAVA_BYTE, at + FLAGS_OFFSET);
        message.operation = OPERATIONS.at(memory.get(JAVA_BYTE, at + CODE_OFFSET));
        message.solicited = (flags & SOLICITED) != 0;
        message.global = (flags & GLOBAL) != 0;
        message.serviceLevel = within("service level", memory.get(JAVA_BYTE, at + DETAIL_OFFSET), LAST_SERVICE_LEVEL);
        message.queuePair = source;
        message.length = Integer.toUnsignedLong(memory.get(JAVA_INT, at + LENGTH_OFFSET));
        message.remoteAddress = memory.get(JAVA_LONG, at + ADDRESS_OFFSET);
        message.remoteKey = memory.get(JAVA_INT, at + KEY_OFFSET);
        message.queueKey = message.remoteKey;
        message.immediate = memory.get(JAVA_INT, at + IMMEDIATE_OFFSET);
        message.keyToInvalidate = message.immediate;
        if (!isWellFormed()) {
            throw new PeerFault("a %s on %s has %d bytes at offset %d of %d".formatted(message.operation, service,
                    bytes, offset, message.length));
        }
        if (message.operation.isAtomic()) {
            message.compare = memory.get(JAVA_LONG, at + HEADER_BYTES);
            message.compareMask = memory.get(JAVA_LONG, at + HEADER_BYTES + Long.BYTES);
            message.operand = memory.get(JAVA_LONG, at + HEADER_BYTES + 2 * Long.BYTES);
            message.operandMask = memory.get(JAVA_LONG, at + HEADER_BYTES + 3 * Long.BYTES);
        }
    }

    /** Publishes this frame's verdict, timer, offset and payload as the answer to a request that was read. */
    void publishAnswer(Frame request) {
        destination = request.source;
        source = request.destination;
        sequence = request.sequence;
        connection = request.connection;
        writeCommon(ring.memory(), ring.frame(), VERDICTS.of(verdict), rnrTimer);
        ring.memory().set(JAVA_LONG, ring.frame() + ADDRESS_OFFSET, message.original);
        ring.publish(payloadBytes);
    }

    void readAnswer(int bytes) {
        MemorySegment memory = ring.memory();
        long at = ring.frame();
        readCommon(memory, at, bytes);
        verdict = VERDICTS.at(memory.get(JAVA_BYTE, at + CODE_OFFSET));
        rnrTimer = within("RNR timer", memory.get(JAVA_BYTE, at + DETAIL_OFFSET), LAST_RNR_TIMER);
        message.original = memory.get(JAVA_LONG, at + ADDRESS_OFFSET);
    }

    private boolean isWellFormed() {
        Operation operation = message.operation;
        if (service == QueuePairType.UD) {
            return (operation == Operation.SEND || operation == Operation.SEND_WITH_IMMEDIATE) && offset == 0
                    && message.length <= LocalLink.MTU
                    && payloadBytes == DatagramChannel.headerBytes(message) + message.length;
        }
        if (service == QueuePairType.UC
                && (operation == Operation.SEND_WITH_INVALIDATE || !(operation.isSend() || operation.isWrite()))) {
            return false;
        }
        return operation.isAtomic()
                ? offset == 0 && payloadBytes == OPERAND_BYTES
                : payloadBytes == Math.min(LARGEST_PAYLOAD, message.length - offset);
    }

    private void writeCommon(MemorySegment memory, long at, byte code, int detail) {
        memory.set(JAVA_BYTE, at + CODE_OFFSET, code);
        memory.set(JAVA_BYTE, at + DETAIL_OFFSET, (byte) detail);
        memory.set(JAVA_INT, at + DESTINATION_OFFSET, destination);
        memory.set(JAVA_INT, at + SOURCE_OFFSET, source);
        memory.set(JAVA_INT, at + SEQUENCE_OFFSET, sequence);
        memory.set(JAVA_INT, at + CONNECTION_OFFSET, connection);
        memory.set(JAVA_INT, at + OFFSET_OFFSET, (int) offset);
    }

    private void readCommon(MemorySegment memory, long at, int bytes) {
        payloadBytes = bytes;
        destination = memory.get(JAVA_INT, at + DESTINATION_OFFSET);
        source = within("queue pair", memory.get(JAVA_INT, at + SOURCE_OFFSET), LAST_QUEUE_PAIR);
        sequence = memory.get(JAVA_INT, at + SEQUENCE_OFFSET);
        connection = memory.get(JAVA_INT, at + CONNECTION_OFFSET);
        offset = Integer.toUnsignedLong(memory.get(JAVA_INT, at + OFFSET_OFFSET));
    }

    private static int within(String field, int value, int last) {
        if (value < 0 || value > last) {
            throw new PeerFault("a frame names the " + field + " " + value);
        }
        return value;
    }
}
