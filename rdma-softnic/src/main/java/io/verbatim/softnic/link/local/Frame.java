package io.verbatim.softnic.link.local;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.verbatim.Operation;
import io.verbatim.QueuePairType;
import io.verbatim.softnic.adapter.Buffers;
import io.verbatim.softnic.adapter.Message;
import io.verbatim.softnic.adapter.PackedSends;
import io.verbatim.softnic.adapter.Responder;
import io.verbatim.softnic.adapter.Verdict;
import java.lang.foreign.MemorySegment;
import java.util.List;

/**
 * A fragment of a request, or the answer to one. The header is copied out of the ring before it is checked, so the peer
 * cannot change it afterwards. Reused. Fields that share a word are listed from its low bits up.
 *
 * <pre>
 * 0      4                              8                     16                     24
 * +------+------------------------------+---------------------+----------------------+
 * | size | code, service, flags, detail | destination, source | sequence, connection |
 * +------+------------------------------+---------------------+----------------------+
 * 24               32        40               48
 * +----------------+---------+----------------+---------+
 * | length, offset | address | key, immediate | payload |
 * +----------------+---------+----------------+---------+
 * </pre>
 *
 * A <i>bundle</i> has {@link PackedSends} from byte 24 on, and their number for the detail. So four sends of 8 bytes take
 * one cache line, and a lone one of up to 32 bytes no more.
 *
 * <p>An answer has for the length how many sends of a bundle were accepted before the one that it is about, an atomic's
 * result for the address, and in the next word the ring position after its request.
 */
final class Frame {
    static final int HEADER_BYTES = 48;
    static final int LARGEST_PAYLOAD = 32 * 1024;
    /** The payload of an atomic: compare, its mask, operand, its mask. */
    static final int OPERAND_BYTES = 4 * Long.BYTES;
    static final int CODE_OFFSET = 4;
    static final int PACK_OFFSET = 24;
    private static final int QUEUE_PAIRS_OFFSET = 8;
    private static final int SEQUENCE_OFFSET = 16;
    private static final int LENGTH_OFFSET = 24;
    private static final int ADDRESS_OFFSET = 32;
    private static final int KEY_OFFSET = 40;
    private static final int SERVICE_SHIFT = 8;
    private static final int SOLICITED = 1 << 16;
    private static final int GLOBAL = 1 << 17;
    private static final int QUIET = 1 << 18;
    private static final int LENT = 1 << 19;
    private static final int BUNDLE = 1 << 20;
    private static final int DETAIL_SHIFT = 24;
    private static final int LAST_QUEUE_PAIR = 0xff_ffff;
    private static final int LAST_SERVICE_LEVEL = 15;
    private static final int LAST_RNR_TIMER = 31;

    private static final Codes<Operation> OPERATIONS = new Codes<>(Operation.class,
            List.of(Operation.SEND, Operation.SEND_WITH_IMMEDIATE, Operation.SEND_WITH_INVALIDATE, Operation.WRITE,
                    Operation.WRITE_WITH_IMMEDIATE, Operation.READ, Operation.COMPARE_AND_SWAP, Operation.FETCH_AND_ADD,
                    Operation.MASKED_COMPARE_AND_SWAP, Operation.MASKED_FETCH_AND_ADD));
    private static final Codes<QueuePairType> SERVICES = new Codes<>(QueuePairType.class,
            List.of(QueuePairType.RC, QueuePairType.UC, QueuePairType.UD));
    private static final Codes<Verdict> VERDICTS = new Codes<>(Verdict.class,
            List.of(Verdict.ACCEPTED, Verdict.NOT_READY, Verdict.INVALID_REQUEST, Verdict.ACCESS_VIOLATION,
                    Verdict.OPERATION_FAILED, Verdict.DROPPED, Verdict.CALLER_FAULT));

    private static final int BUNDLE_KIND = BUNDLE | QUIET | SERVICES.of(QueuePairType.RC) << SERVICE_SHIFT;

    /** Of a request that was read. An answer sets only {@link Message#original}. */
    final Message message = new Message();
    int destination;
    int source;
    int sequence;
    /** Chosen by the requester and given back in answers, so that it knows those from before a reset. */
    int connection;
    /** In a request, where this fragment starts in its message; in an answer, how much has been taken. */
    long offset;
    int payloadBytes;
    /** Whether the request is to be answered only if it is not accepted; see {@link Receipts}. */
    boolean quiet;
    /** Whether the payload only says where the data lies; see {@link Loan}. */
    boolean lent;
    /** How many sends the frame that was read has bundled; 0 if it is no bundle. */
    int bundled;
    int rnrTimer;
    /** Of an answer that was read: the position after its request. */
    long requestEnd;
    private final Ring ring;
    private final Buffers payload = new Buffers();
    /** The word of code, service, flags and detail that was read. */
    private int kind;
    /** The size of the frame that was read, less its header. */
    private int bodyBytes;
    /** Where the payload starts in the frame. It moves only within a bundle. */
    private int payloadStart = HEADER_BYTES;

    Frame(Ring ring) {
        this.ring = ring;
    }

    /** Of a request that was read. */
    QueuePairType service() {
        return SERVICES.at((byte) (kind >> SERVICE_SHIFT));
    }

    /** Of an answer that was read. */
    Verdict verdict() {
        return VERDICTS.at((byte) kind);
    }

    /** How much of its message a request stands for, unless it is an atomic. */
    int dataBytes() {
        return lent ? Loan.bytesAt(message.length, offset) : payloadBytes;
    }

    MemorySegment memory() {
        return ring.memory();
    }

    /** Where the payload of the ring's current frame starts in {@link #memory}. */
    long payloadOffset() {
        return ring.frame() + payloadStart;
    }

    /** Part of that payload, in a list that the next call reuses. */
    Buffers payload(int from, int bytes) {
        return payload(from, bytes, payload);
    }

    Buffers payload(int from, int bytes, Buffers list) {
        return list.wrap(ring.memory(), payloadOffset() + from, bytes);
    }

    void publishRequest(QueuePairType service, Message request) {
        appendRequest(service, request);
        ring.show();
    }

    /** Writes the header from this frame's fields and the request's; see {@link Ring#append}. */
    void appendRequest(QueuePairType service, Message request) {
        MemorySegment memory = ring.memory();
        long at = ring.frame();
        Operation operation = request.operation;
        boolean datagram = service == QueuePairType.UD;
        int flags = (request.solicited ? SOLICITED : 0) | (request.global ? GLOBAL : 0) | (quiet ? QUIET : 0)
                | (lent ? LENT : 0);
        int detail = datagram ? request.serviceLevel & LAST_SERVICE_LEVEL : 0;
        long keys = pair(datagram ? request.queueKey : request.remoteKey,
                operation.hasImmediate() ? request.immediate : request.keyToInvalidate);
        writeHeader(OPERATIONS.of(operation) | SERVICES.of(service) << SERVICE_SHIFT | flags | detail << DETAIL_SHIFT,
                (int) request.length, request.remoteAddress, keys);
        if (operation.isAtomic()) {
            memory.set(JAVA_LONG, at + HEADER_BYTES, request.compare);
            memory.set(JAVA_LONG, at + HEADER_BYTES + Long.BYTES, request.compareMask);
            memory.set(JAVA_LONG, at + HEADER_BYTES + 2 * Long.BYTES, request.operand);
            memory.set(JAVA_LONG, at + HEADER_BYTES + 3 * Long.BYTES, request.operandMask);
        }
        ring.append(payloadBytes);
    }

    /** Ends a bundle whose sends have been written, and reach so far beyond a whole header. */
    void appendBundle(int sends, int bytes) {
        writeAddress(ring.memory(), ring.frame(), BUNDLE_KIND | sends << DETAIL_SHIFT);
        ring.append(bytes);
    }

    /** Of a bundle it reads only what the sends share. */
    void readRequest(int bytes) {
        readAddress(bytes);
        if ((kind & BUNDLE) == 0) {
            bundled = 0;
            readRestOfRequest();
            return;
        }
        bundled = kind >>> DETAIL_SHIFT;
        if (kind != (BUNDLE_KIND | bundled << DETAIL_SHIFT) || bundled == 0 || bundled > PackedSends.MOST_SENDS) {
            throw new PeerFault("a bundle has the codes " + kind);
        }
        offset = 0;
        quiet = true;
        lent = false;
    }

    /** Makes this the request for a bundle's next send, which is its number {@code index}. */
    void readBundled(int index) {
        int start = PACK_OFFSET;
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
        return responder.sendPacked(ring.memory(), at + PACK_OFFSET, at + HEADER_BYTES + bodyBytes, bundled);
    }

    /** Steps over the frame that was read. */
    void consume() {
        ring.consume(bodyBytes);
    }

    private void readRestOfRequest() {
        readRestOfHeader();
        message.solicited = (kind & SOLICITED) != 0;
        message.immediate = high(requestEnd);
        Operation operation = OPERATIONS.at((byte) kind);
        message.operation(operation);
        message.global = (kind & GLOBAL) != 0;
        quiet = (kind & QUIET) != 0;
        lent = (kind & LENT) != 0;
        message.serviceLevel = within("service level", kind >> DETAIL_SHIFT, LAST_SERVICE_LEVEL);
        message.queuePair = source;
        message.remoteAddress = message.original;
        message.remoteKey = (int) requestEnd;
        message.queueKey = message.remoteKey;
        message.keyToInvalidate = message.immediate;
        if (!isWellFormed(operation, service())) {
            throw malformed();
        }
        if (operation.isAtomic()) {
            MemorySegment memory = ring.memory();
            long at = payloadOffset();
            message.compare = memory.get(JAVA_LONG, at);
            message.compareMask = memory.get(JAVA_LONG, at + Long.BYTES);
            message.operand = memory.get(JAVA_LONG, at + 2 * Long.BYTES);
            message.operandMask = memory.get(JAVA_LONG, at + 3 * Long.BYTES);
        }
    }

    /**
     * Publishes the verdict and this frame's timer, offset and payload as the answer to the request being read.
     *
     * @param accepted how many sends of its bundle came before it
     */
    void publishAnswer(Frame request, Verdict verdict, int accepted) {
        destination = request.source;
        source = request.destination;
        sequence = request.sequence;
        connection = request.connection;
        writeHeader(VERDICTS.of(verdict) | rnrTimer << DETAIL_SHIFT, accepted, message.original,
                request.ring.endOfFrame(request.bodyBytes));
        ring.publish(payloadBytes);
    }

    void readAnswer(int bytes) {
        readAddress(bytes);
        readRestOfHeader();
        rnrTimer = within("RNR timer", kind >> DETAIL_SHIFT, LAST_RNR_TIMER);
    }

    static long pair(int low, int high) {
        return Integer.toUnsignedLong(low) | (long) high << Integer.SIZE;
    }

    static int high(long pair) {
        return (int) (pair >>> Integer.SIZE);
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

    private void writeAddress(MemorySegment memory, long at, int codes) {
        memory.set(JAVA_INT_UNALIGNED, at + CODE_OFFSET, codes);
        memory.set(JAVA_LONG_UNALIGNED, at + QUEUE_PAIRS_OFFSET, pair(destination, source));
        memory.set(JAVA_LONG_UNALIGNED, at + SEQUENCE_OFFSET, pair(sequence, connection));
    }

    private void writeHeader(int codes, int length, long address, long last) {
        MemorySegment memory = ring.memory();
        long at = ring.frame();
        writeAddress(memory, at, codes);
        memory.set(JAVA_LONG_UNALIGNED, at + LENGTH_OFFSET, pair(length, (int) offset));
        memory.set(JAVA_LONG_UNALIGNED, at + ADDRESS_OFFSET, address);
        memory.set(JAVA_LONG_UNALIGNED, at + KEY_OFFSET, last);
    }

    private void readAddress(int bytes) {
        MemorySegment memory = ring.memory();
        long at = ring.frame();
        int codes = memory.get(JAVA_INT_UNALIGNED, at + CODE_OFFSET);
        long queuePairs = memory.get(JAVA_LONG_UNALIGNED, at + QUEUE_PAIRS_OFFSET);
        long numbers = memory.get(JAVA_LONG_UNALIGNED, at + SEQUENCE_OFFSET);
        kind = codes;
        bodyBytes = bytes;
        destination = (int) queuePairs;
        source = within("queue pair", high(queuePairs), LAST_QUEUE_PAIR);
        sequence = (int) numbers;
        connection = high(numbers);
    }

    /** Takes the last two words as an answer's. */
    private void readRestOfHeader() {
        MemorySegment memory = ring.memory();
        long at = ring.frame();
        long extent = memory.get(JAVA_LONG_UNALIGNED, at + LENGTH_OFFSET);
        long address = memory.get(JAVA_LONG_UNALIGNED, at + ADDRESS_OFFSET);
        requestEnd = memory.get(JAVA_LONG_UNALIGNED, at + KEY_OFFSET);
        message.original = address;
        message.length = Integer.toUnsignedLong((int) extent);
        offset = extent >>> Integer.SIZE;
        payloadStart = HEADER_BYTES;
        payloadBytes = bodyBytes;
    }

    private static int within(String field, int value, int last) {
        if (value < 0 || value > last) {
            throw new PeerFault("a frame names the " + field + " " + value);
        }
        return value;
    }
}
