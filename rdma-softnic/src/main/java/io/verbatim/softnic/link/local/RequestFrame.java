package io.verbatim.softnic.link.local;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.verbatim.Operation;
import io.verbatim.QueuePairType;
import io.verbatim.softnic.adapter.Message;
import io.verbatim.softnic.adapter.PackedSends;
import io.verbatim.softnic.adapter.Responder;
import java.util.List;

/**
 * A fragment of a request. Its codes are a byte each of operation, service, flags and a datagram's service level.
 *
 * <pre>
 * 24               32        40               48
 * +----------------+---------+----------------+---------+
 * | length, offset | address | key, immediate | payload |
 * +----------------+---------+----------------+---------+
 * </pre>
 *
 * A <i>bundle</i> has {@link PackedSends} from byte 24 on instead, and their number in the codes' last byte. So four
 * sends of 8 bytes take one cache line, and a lone one of up to 32 bytes no more.
 */
final class RequestFrame extends Frame {
    /** The payload of an atomic: compare, its mask, operand, its mask. */
    static final int OPERAND_BYTES = 4 * Long.BYTES;

    private static final int FIRST_OPERAND = (HEADER_BYTES - WORDS_OFFSET) / Long.BYTES;
    private static final int SERVICE_SHIFT = 8;
    private static final int SOLICITED = 1 << 16;
    private static final int GLOBAL = 1 << 17;
    private static final int QUIET = 1 << 18;
    private static final int LENT = 1 << 19;
    private static final int BUNDLE = 1 << 20;
    private static final int LAST_SERVICE_LEVEL = 15;
    private static final Codes<Operation> OPERATIONS = new Codes<>(Operation.class,
            List.of(Operation.SEND, Operation.SEND_WITH_IMMEDIATE, Operation.SEND_WITH_INVALIDATE, Operation.WRITE,
                    Operation.WRITE_WITH_IMMEDIATE, Operation.READ, Operation.COMPARE_AND_SWAP, Operation.FETCH_AND_ADD,
                    Operation.MASKED_COMPARE_AND_SWAP, Operation.MASKED_FETCH_AND_ADD));
    private static final Codes<QueuePairType> SERVICES = new Codes<>(QueuePairType.class,
            List.of(QueuePairType.RC, QueuePairType.UC, QueuePairType.UD));
    private static final int BUNDLE_KIND = BUNDLE | QUIET | SERVICES.of(QueuePairType.RC) << SERVICE_SHIFT;

    /** Of a request that was read. */
    final Message message = new Message();
    /** Where this fragment starts in its message. */
    long offset;
    /** Whether the request is to be answered only if it is not accepted; see {@link Receipts}. */
    boolean quiet;
    /** Whether the payload only says where the data lies; see {@link Loan}. */
    boolean lent;
    /** How many sends the frame that was read has bundled; 0 if it is no bundle. */
    int bundled;

    RequestFrame(Ring ring) {
        super(ring);
    }

    /** Of a request that was read. */
    QueuePairType service() {
        return SERVICES.at((byte) (codes >> SERVICE_SHIFT));
    }

    /** How much of its message a request stands for, unless it is an atomic. */
    int dataBytes() {
        return lent ? Loan.bytesAt(message.length, offset) : payloadBytes;
    }

    /** Writes the header from this frame's fields and the request's; see {@link Ring#append}. */
    void append(QueuePairType service, Message request) {
        Operation operation = request.operation;
        boolean datagram = service == QueuePairType.UD;
        int flags = (request.solicited ? SOLICITED : 0) | (request.global ? GLOBAL : 0) | (quiet ? QUIET : 0)
                | (lent ? LENT : 0);
        int detail = datagram ? request.serviceLevel & LAST_SERVICE_LEVEL : 0;
        long keys = pair(datagram ? request.queueKey : request.remoteKey,
                operation.hasImmediate() ? request.immediate : request.keyToInvalidate);
        writeAddress(OPERATIONS.of(operation) | SERVICES.of(service) << SERVICE_SHIFT | flags | detail << DETAIL_SHIFT);
        writeWord(0, pair((int) request.length, (int) offset));
        writeWord(1, request.remoteAddress);
        writeWord(2, keys);
        if (operation.isAtomic()) {
            writeWord(FIRST_OPERAND, request.compare);
            writeWord(FIRST_OPERAND + 1, request.compareMask);
            writeWord(FIRST_OPERAND + 2, request.operand);
            writeWord(FIRST_OPERAND + 3, request.operandMask);
        }
        ring.append(payloadBytes);
    }

    void publish(QueuePairType service, Message request) {
        append(service, request);
        ring.show();
    }

    /** Ends a bundle whose sends have been written, and reach so far beyond a whole header. */
    void appendBundle(int sends, int bytes) {
        writeAddress(BUNDLE_KIND | sends << DETAIL_SHIFT);
        ring.append(bytes);
    }

    /** Of a bundle it reads only what the sends share. */
    void read(int bytes) {
        readAddress(bytes);
        if ((codes & BUNDLE) == 0) {
            bundled = 0;
            readFragment();
            return;
        }
        bundled = codes >>> DETAIL_SHIFT;
        if (codes != (BUNDLE_KIND | bundled << DETAIL_SHIFT) || bundled == 0 || bundled > PackedSends.MOST_SENDS) {
            throw new PeerFault("a bundle has the codes " + codes);
        }
        offset = 0;
        quiet = true;
        lent = false;
    }

    /** Makes this the request for a bundle's next send, which is its number {@code index}. */
    void readBundled(int index) {
        int start = WORDS_OFFSET;
        if (index > 0) {
            start = payloadStart - PackedSends.WORD_BYTES + PackedSends.bytesFor(payloadBytes);
            sequence++;
        }
        int room = HEADER_BYTES + bodyBytes - start;
        long word = room > 0 ? ring.memory().get(JAVA_LONG_UNALIGNED, ring.frame() + start) : 0;
        if (!PackedSends.isValid(word, room)) {
            throw new PeerFault("a send has the word " + (int) word + ", with " + room + " bytes of its bundle left");
        }
        PackedSends.describe(word, message);
        payloadBytes = PackedSends.length(word);
        payloadStart = start + PackedSends.WORD_BYTES;
    }

    /** Offers the bundle that was read to the responder's short way, and returns how many sends that has accepted. */
    int offerBundle(Responder responder) {
        long at = ring.frame();
        return responder.sendPacked(ring.memory(), at + WORDS_OFFSET, at + HEADER_BYTES + bodyBytes, bundled);
    }

    private void readFragment() {
        long extent = readWord(0);
        long address = readWord(1);
        long keys = readWord(2);
        Operation operation = OPERATIONS.at((byte) codes);
        payloadStart = HEADER_BYTES;
        payloadBytes = bodyBytes;
        offset = extent >>> Integer.SIZE;
        quiet = (codes & QUIET) != 0;
        lent = (codes & LENT) != 0;
        message.operation(operation);
        message.length = Integer.toUnsignedLong((int) extent);
        message.solicited = (codes & SOLICITED) != 0;
        message.global = (codes & GLOBAL) != 0;
        message.serviceLevel = within("service level", codes >> DETAIL_SHIFT, LAST_SERVICE_LEVEL);
        message.queuePair = source;
        message.remoteAddress = address;
        message.remoteKey = (int) keys;
        message.queueKey = (int) keys;
        message.immediate = high(keys);
        message.keyToInvalidate = high(keys);
        if (!isWellFormed(operation, service())) {
            throw malformed();
        }
        if (operation.isAtomic()) {
            message.compare = readWord(FIRST_OPERAND);
            message.compareMask = readWord(FIRST_OPERAND + 1);
            message.operand = readWord(FIRST_OPERAND + 2);
            message.operandMask = readWord(FIRST_OPERAND + 3);
        }
    }

    private boolean isWellFormed(Operation operation, QueuePairType service) {
        boolean pushes = operation.isSend() || operation.isWrite();
        if ((quiet || lent) && (service != QueuePairType.RC || !pushes)) {
            return false;
        }
        if (service == QueuePairType.UD) {
            return (operation == Operation.SEND || operation == Operation.SEND_WITH_IMMEDIATE) && offset == 0
                    && message.length <= LocalLink.MTU
                    && payloadBytes == DatagramChannel.headerBytes(message) + message.length;
        }
        if (service == QueuePairType.UC && (operation == Operation.SEND_WITH_INVALIDATE || !pushes)) {
            return false;
        }
        if (lent) {
            return offset < message.length && payloadBytes == Loan.payloadBytes(dataBytes());
        }
        return operation.isAtomic()
                ? offset == 0 && payloadBytes == OPERAND_BYTES
                : payloadBytes == Math.min(LARGEST_PAYLOAD, message.length - offset);
    }

    private PeerFault malformed() {
        return new PeerFault("a %s on %s has %d bytes at offset %d of %d".formatted(message.operation, service(),
                payloadBytes, offset, message.length));
    }
}
