package io.verbatim.softnic.link.iwarp;

import io.verbatim.CompletionStatus;
import io.verbatim.Operation;
import io.verbatim.softnic.adapter.Buffers;
import io.verbatim.softnic.adapter.Message;
import io.verbatim.softnic.adapter.Requester;
import io.verbatim.softnic.adapter.SendEntry;
import io.verbatim.softnic.adapter.SoftQueuePair;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * This side's requests: cuts them into segments, one request at a time, and completes them. A send or write is done
 * once TCP has taken it, and a read or atomic once its answer is here.
 *
 * <p>A keep-alive probe is an empty write, which TCP would take even for a peer that has stopped. So it travels as an
 * empty read.
 */
final class Requests {
    /** Some adapters are said to treat STag 0 specially, even in an empty message. */
    static final int KEY_OF_NOTHING = 1;

    private final SoftQueuePair queuePair;
    private final Requester requester;
    private final Output output;
    private final int readDepth;
    private final boolean probes;
    /** Stands for the buffers of the oldest read, so that no real key is shown and a read may have several. */
    private final int sinkKey = ThreadLocalRandom.current().nextInt(1, Integer.MAX_VALUE);
    /** The reads and atomics that wait for an answer, oldest first. The read depth bounds them. */
    private final Deque<SendEntry> fetches = new ArrayDeque<>();
    private int oldestFetchSequence = Segment.FIRST_SEQUENCE;
    private long answeredBytes;
    private @Nullable SendEntry current;
    private long cutBytes;
    /** The current request's memory vanished while it was being cut. */
    private boolean faulted;
    // Of the requester's sequences: the last that was taken, that is wholly in the output, and that TCP has.
    private long taken = -1;
    private long cut = -1;
    private long sent = -1;

    Requests(SoftQueuePair queuePair, Output output, boolean keepAlive) {
        this.queuePair = queuePair;
        this.output = output;
        readDepth = queuePair.attributes().initiatorDepth();
        probes = keepAlive && readDepth > 0;
        requester = queuePair.requester();
    }

    /** The requester offers a request again after each timeout, though TCP has not lost it. */
    boolean hasTaken(SendEntry request) {
        return request.sequence() <= taken;
    }

    /** The requester keeps to the read depth too, but knows nothing of the probes. */
    boolean hasRoomFor(SendEntry request) {
        return current == null && (fetches.size() < readDepth || !needsAnswer(request));
    }

    private boolean needsAnswer(SendEntry request) {
        return request.fetches() || (probes && request.length() == 0 && request.operation() == Operation.WRITE);
    }

    /** Whether all that was taken is in the output. */
    boolean isCut() {
        return current == null;
    }

    boolean hasSegment() {
        return current != null && !faulted;
    }

    boolean isMidMessage() {
        return cutBytes > 0;
    }

    /** Makes it the current request, unless it fails before anything of it is sent. */
    void take(SendEntry request) {
        Operation operation = request.operation();
        if (operation.hasImmediate() || (operation.isAtomic() && request.length() != Long.BYTES)) {
            requester.abandon(request, CompletionStatus.LOC_QP_OP_ERR);
        } else if (requester.buffersOf(request, 0, request.length()) == null) {
            requester.abandon(request, CompletionStatus.LOC_PROT_ERR);
        } else {
            current = request;
            taken = request.sequence();
        }
    }

    /** Appends the current request's next segment. */
    void appendSegment() {
        SendEntry request = Objects.requireNonNull(current);
        if (needsAnswer(request)) {
            appendFetch(request.message());
            fetches.addLast(request);
        } else if (!appendData(request)) {
            return;
        }
        cut = request.sequence();
        current = null;
        cutBytes = 0;
    }

    private void appendFetch(Message message) {
        if (!message.operation.isAtomic()) {
            int sourceKey = message.operation == Operation.READ ? message.remoteKey : KEY_OF_NOTHING;
            ReadRequest.encode(output.bytes(), output.payloadAt(Opcode.READ_REQUEST), message, sourceKey, sinkKey);
            output.append(Opcode.READ_REQUEST, ReadRequest.BYTES);
        } else {
            AtomicMessages.encodeRequest(output.bytes(), output.payloadAt(Opcode.ATOMIC_REQUEST), message,
                    output.sequence(Opcode.ATOMIC_REQUEST));
            output.append(Opcode.ATOMIC_REQUEST, AtomicMessages.REQUEST_BYTES);
        }
    }

    /** Returns whether that was the last segment. */
    private boolean appendData(SendEntry request) {
        Message message = request.message();
        boolean invalidates = message.operation == Operation.SEND_WITH_INVALIDATE;
        Opcode opcode = message.operation.isWrite() ? Opcode.WRITE : Opcode.ofSend(message.solicited, invalidates);
        int bytes = output.fitting(opcode, message.length - cutBytes);
        Buffers source = requester.buffersOf(request, cutBytes, bytes);
        if (source == null || !source.copyTo(output.payload(opcode, bytes))) {
            faulted = true;
            return false;
        }
        boolean last = cutBytes + bytes == message.length;
        if (opcode == Opcode.WRITE) {
            output.append(opcode, message.remoteKey, message.remoteAddress + cutBytes, bytes, last);
        } else {
            output.append(opcode, invalidates ? message.keyToInvalidate : 0, cutBytes, bytes, last);
        }
        cutBytes += bytes;
        return last;
    }

    /** TCP has taken all of the output. */
    void flushed() {
        sent = cut;
    }

    /** Completes what is done. The requester may offer more during this call. */
    void report() {
        SendEntry oldestFetch = fetches.peekFirst();
        requester.acknowledge(oldestFetch == null ? sent : Math.min(sent, oldestFetch.sequence() - 1));
        SendEntry broken = current;
        if (faulted && broken != null) {
            current = null;
            requester.abandon(broken, CompletionStatus.LOC_PROT_ERR);
            // Half a message may be out, behind which nothing can follow, so there is no waiting for earlier answers.
            queuePair.fail(null);
        }
    }

    /** Places a segment of a Read Response. */
    @Nullable
    Termination takeReadResponse(Segment segment, Buffers payload) {
        SendEntry read = fetches.peekFirst();
        if (read == null || read.operation().isAtomic()) {
            return Termination.UNEXPECTED_OPCODE;
        }
        long end = answeredBytes + segment.payloadBytes;
        if (segment.payloadBytes > 0 && segment.key != sinkKey) {
            return Termination.INVALID_SINK;
        }
        if ((segment.payloadBytes > 0 && segment.offset != answeredBytes) || end > read.length()
                || (segment.last && end != read.length())) {
            return Termination.OUT_OF_BOUNDS;
        }
        Buffers sink = requester.buffersOf(read, answeredBytes, segment.payloadBytes);
        if (sink == null || !payload.copyTo(sink)) {
            return failOldestFetch(CompletionStatus.LOC_PROT_ERR);
        }
        answeredBytes = end;
        if (segment.last) {
            finishOldestFetch();
        }
        return null;
    }

    @Nullable
    Termination takeAtomicResponse(int id, long original) {
        SendEntry atomic = fetches.peekFirst();
        if (atomic == null || !atomic.operation().isAtomic() || id != oldestFetchSequence) {
            return Termination.UNEXPECTED_OPCODE;
        }
        if (!requester.deliverAtomic(atomic, original)) {
            return failOldestFetch(CompletionStatus.LOC_PROT_ERR);
        }
        finishOldestFetch();
        return null;
    }

    /** Fails the oldest read or atomic, if the peer blames that one. */
    void blame(Terminate terminate) {
        CompletionStatus status = Termination.statusOf(terminate.code());
        if (status != null && !fetches.isEmpty()
                && (!terminate.quotes() || terminate.fetch().equals(OptionalInt.of(oldestFetchSequence)))) {
            failOldestFetch(status);
        }
    }

    private Termination failOldestFetch(CompletionStatus status) {
        requester.refused(fetches.getFirst().sequence(), status);
        return Termination.LOCAL_FAILURE;
    }

    private void finishOldestFetch() {
        // An answer proves that its request was sent, even while later bytes of the output wait.
        sent = Math.max(sent, fetches.removeFirst().sequence());
        oldestFetchSequence++;
        answeredBytes = 0;
        report();
    }
}
