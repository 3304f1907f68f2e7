package io.verbatim.softnic.adapter;

import io.verbatim.Access;
import io.verbatim.AsyncEvent;
import io.verbatim.CompletionStatus;
import io.verbatim.Operation;
import io.verbatim.QueuePairState;
import io.verbatim.QueuePairType;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The answering half of a queue pair: checks what peers ask for, places their data and consumes receives. A link passes
 * it each message once and in order, whole or in fragments; duplicates and sequence numbers are the link's business.
 *
 * <p>Its monitor is its lock, which a link holds for every call but {@link #ring}. A refusal has already had its effect
 * on this side: the error completion or event, and the move to ERROR.
 */
public final class Responder {
    /** What a datagram's receive sets aside for the routing header. */
    public static final int ROUTING_HEADER_BYTES = 40;

    private enum Phase {
        IDLE, IN_SEND, IN_WRITE
    }

    private final SoftQueuePair queuePair;
    private final KeyTable keys;
    private final boolean reliable;
    private final ReceiveSlot slot;
    private final Buffers buffers = new Buffers();
    private final Accessors.Accessor accessor;
    private final @Nullable Unpacker unpacker;
    private Phase phase = Phase.IDLE;
    /** The bytes so far of the message that is arriving. */
    private long placed;
    private long writeAddress;
    private long writeLength;
    private int writeKey;
    private boolean heardFromPeer;

    Responder(SoftQueuePair queuePair) {
        this.queuePair = queuePair;
        accessor = queuePair.adapter.accessors.newAccessor(this, buffers);
        keys = queuePair.adapter.keys;
        reliable = queuePair.type() == QueuePairType.RC;
        slot = new ReceiveSlot(queuePair, this::flush);
        unpacker = queuePair.model() instanceof PlainReceives plain ? new Unpacker(queuePair, plain, accessor) : null;
    }

    /** The receive doorbell. The caller has published the receives with a volatile write, or a fence after it. */
    public void ring() {
        if (queuePair.state() == QueuePairState.ERROR) {
            flush();
        }
    }

    /** Says that {@link #ring} follows every post, so that the ring of a failed queue pair needs no watching. */
    public synchronized void promiseDoorbells() {
        slot.promiseDoorbells();
    }

    /** Whether the state lets it take messages. */
    public boolean isReceiving() {
        QueuePairState state = queuePair.state();
        return state != QueuePairState.RESET && state != QueuePairState.INIT && state != QueuePairState.ERROR;
    }

    /** Takes a fragment of a send. The operation, immediate, key and solicited flag are read from the last. */
    public Verdict send(Message message, Buffers payload, boolean first, boolean last) {
        Verdict verdict = enter(Phase.IN_SEND, first);
        if (verdict == Verdict.ACCEPTED && first) {
            verdict = holdReceive();
        }
        if (verdict == Verdict.ACCEPTED) {
            verdict = scatter(payload, placed, first && last);
        }
        if (verdict != Verdict.ACCEPTED) {
            return verdict;
        }
        placed += payload.length();
        phase = last ? Phase.IDLE : Phase.IN_SEND;
        if (!last) {
            return Verdict.ACCEPTED;
        }
        if (message.operation == Operation.SEND_WITH_INVALIDATE
                && !keys.invalidateRemotely(queuePair, message.keyToInvalidate)) {
            return failReceive(CompletionStatus.MW_BIND_ERR, Verdict.ACCESS_VIOLATION);
        }
        return completeReceive(message, placed);
    }

    /**
     * The short way for so many {@link PackedSends}, which lie from {@code start} to {@code end}.
     *
     * @return how many of the first it has accepted; the others are to be passed to {@link #send}
     */
    public int sendPacked(MemorySegment pack, long start, long end, int sends) {
        if (unpacker == null || phase != Phase.IDLE || !heardFromPeer || !isReceiving() || slot.isHeld()) {
            return 0;
        }
        int accepted = unpacker.receive(pack, start, end, sends);
        slot.countCompleted(accepted);
        return accepted;
    }

    /**
     * Takes a fragment of a write. The address, key and whole length are read from the first; the operation, immediate
     * and solicited flag from the last.
     */
    public Verdict write(Message message, Buffers payload, boolean first, boolean last) {
        Verdict verdict = enter(Phase.IN_WRITE, first);
        if (verdict != Verdict.ACCEPTED) {
            return verdict;
        }
        if (first) {
            writeAddress = message.remoteAddress;
            writeKey = message.remoteKey;
            writeLength = message.length;
        }
        long left = writeLength - placed;
        if (!queuePair.attributes().allows(Access.REMOTE_WRITE) || payload.length() > left
                || (last && payload.length() != left)) {
            return refuse(Verdict.INVALID_REQUEST);
        }
        boolean notifies = last && message.operation == Operation.WRITE_WITH_IMMEDIATE;
        verdict = notifies ? holdReceive() : Verdict.ACCEPTED;
        if (verdict != Verdict.ACCEPTED) {
            return verdict;
        }
        // The first fragment answers for the whole range, so that a refused write changes nothing.
        if ((first && !last && !resolve(writeKey, writeAddress, writeLength, Access.REMOTE_WRITE))
                || !resolve(writeKey, writeAddress + placed, payload.length(), Access.REMOTE_WRITE)) {
            return refuseWrite(notifies);
        }
        if (!payload.copyTo(buffers)) {
            return payload.isReachable() ? refuseWrite(notifies) : Verdict.CALLER_FAULT;
        }
        placed += payload.length();
        phase = last ? Phase.IDLE : Phase.IN_WRITE;
        return notifies ? completeReceive(message, writeLength) : Verdict.ACCEPTED;
    }

    /** Checks a new read's whole range, before its answer is made with {@link #read}. */
    public Verdict admitRead(Message message) {
        Verdict verdict = admitFetch(Access.REMOTE_READ);
        return verdict != Verdict.ACCEPTED
                || resolve(message.remoteKey, message.remoteAddress, message.length, Access.REMOTE_READ)
                        ? verdict
                        : refuse(Verdict.ACCESS_VIOLATION);
    }

    /** Fills {@code answer} with part of a read that was admitted, now or earlier. The key is checked each time. */
    public Verdict read(int key, long address, Buffers answer) {
        if (!isReceiving()) {
            return drop();
        }
        if (!resolve(key, address, answer.length(), Access.REMOTE_READ)) {
            return refuse(Verdict.ACCESS_VIOLATION);
        }
        if (!buffers.copyTo(answer)) {
            return buffers.isReachable() ? Verdict.CALLER_FAULT : refuse(Verdict.ACCESS_VIOLATION);
        }
        return Verdict.ACCEPTED;
    }

    /**
     * Like {@link #read}, for a duplicate. Its first answer may have arrived and its memory have been deregistered
     * since, so one that cannot be served is only dropped.
     */
    public Verdict readAgain(int key, long address, Buffers answer) {
        return resolve(key, address, answer.length(), Access.REMOTE_READ) && buffers.copyTo(answer)
                ? Verdict.ACCEPTED
                : Verdict.DROPPED;
    }

    /** Carries an atomic out, and sets {@link Message#original}. The link keeps that for duplicates. */
    public Verdict atomic(Message message) {
        Verdict verdict = admitFetch(Access.REMOTE_ATOMIC);
        if (verdict != Verdict.ACCEPTED) {
            return verdict;
        }
        if (!queuePair.adapter.servesAtomics || !Atomics.hasValidWidth(message)
                || (message.remoteAddress & (message.length - 1)) != 0) {
            return refuse(Verdict.INVALID_REQUEST);
        }
        return resolve(message.remoteKey, message.remoteAddress, message.length, Access.REMOTE_ATOMIC)
                && Atomics.execute(message, buffers)
                        ? Verdict.ACCEPTED
                        : refuse(Verdict.ACCESS_VIOLATION);
    }

    /**
     * Takes a datagram, whose message names its source.
     *
     * @param routingHeader the 40 bytes that go before the payload, if it has a global route
     */
    public Verdict datagram(Message message, @Nullable Buffers routingHeader, Buffers payload) {
        if (!isReceiving() || message.queueKey != queuePair.attributes().queueKey()) {
            return drop();
        }
        Verdict verdict = holdReceive();
        if (verdict == Verdict.ACCEPTED) {
            verdict = scatter(payload, ROUTING_HEADER_BYTES, false);
        }
        if (verdict == Verdict.ACCEPTED && routingHeader != null) {
            verdict = scatter(routingHeader, 0, false);
        }
        if (verdict != Verdict.ACCEPTED) {
            return verdict;
        }
        Message arrived = slot.entry.message;
        arrived.queuePair = message.queuePair;
        arrived.lid = message.lid;
        arrived.serviceLevel = message.serviceLevel;
        arrived.global = routingHeader != null;
        return completeReceive(message, ROUTING_HEADER_BYTES + payload.length());
    }

    /** On UC: a fragment was lost, so the rest of its message is to be dropped. Its receive serves the next one. */
    public void abandonMessage() {
        phase = Phase.IDLE;
    }

    /**
     * Refuses a request, also one that the link itself found invalid. On RC that fails the queue pair.
     *
     * @param verdict {@code INVALID_REQUEST} or {@code ACCESS_VIOLATION}
     */
    public Verdict refuse(Verdict verdict) {
        if (!reliable) {
            return drop();
        }
        if (phase == Phase.IN_SEND && slot.isHeld()) {
            return failReceive(CompletionStatus.REM_INV_REQ_ERR, verdict);
        }
        queuePair.adapter.count(Counter.NAKS_SENT);
        queuePair.fail(verdict == Verdict.ACCESS_VIOLATION
                ? AsyncEvent.Type.QUEUE_PAIR_ACCESS_ERROR
                : AsyncEvent.Type.QUEUE_PAIR_REQUEST_ERROR);
        flush();
        return verdict;
    }

    /** Flushes the receives, if the queue pair is in ERROR. */
    synchronized void flush() {
        if (queuePair.state() == QueuePairState.ERROR) {
            slot.flush();
        }
    }

    void reset() {
        phase = Phase.IDLE;
        heardFromPeer = false;
        slot.reset();
    }

    void awaitAccess() {
        accessor.awaitAccess();
    }

    synchronized void publishCounts() {
        slot.publishCounts();
    }

    private Verdict enter(Phase kind, boolean first) {
        if (!isReceiving()) {
            return drop();
        }
        if (!heardFromPeer) {
            heardFromPeer = true;
            if (queuePair.state() == QueuePairState.RTR) {
                queuePair.raise(AsyncEvent.Type.COMMUNICATION_ESTABLISHED);
            }
        }
        if (first ? reliable && phase != Phase.IDLE : phase != kind) {
            return refuse(Verdict.INVALID_REQUEST);
        }
        if (first) {
            phase = Phase.IDLE;
            placed = 0;
        }
        return Verdict.ACCEPTED;
    }

    private Verdict admitFetch(Access right) {
        Verdict verdict = enter(Phase.IDLE, true);
        QueuePairAttributes attributes = queuePair.attributes();
        return verdict != Verdict.ACCEPTED || (reliable && attributes.allows(right) && attributes.responderDepth() > 0)
                ? verdict
                : refuse(Verdict.INVALID_REQUEST);
    }

    /** A range of no bytes needs no key. */
    private boolean resolve(int key, long address, long length, Access right) {
        accessor.beginAccess();
        buffers.clear();
        return length == 0 || keys.resolveRemote(queuePair, key, address, length, right, buffers);
    }

    private Verdict holdReceive() {
        if (slot.hold()) {
            CompletionStatus status = slot.entry.status;
            return status == CompletionStatus.SUCCESS
                    ? Verdict.ACCEPTED
                    : failReceive(status, Verdict.OPERATION_FAILED);
        }
        if (!reliable) {
            return drop();
        }
        if (!isReceiving()) {
            return Verdict.OPERATION_FAILED;
        }
        queuePair.adapter.count(Counter.RNR_NAKS_SENT);
        return Verdict.NOT_READY;
    }

    private Verdict scatter(Buffers payload, long at, boolean whole) {
        ReceiveEntry receive = slot.entry;
        long end = at + payload.length();
        if (end > receive.bufferBytes || end > queuePair.adapter.largestMessage) {
            return failReceive(CompletionStatus.LOC_LEN_ERR, Verdict.INVALID_REQUEST);
        }
        accessor.beginAccess();
        if (receive.resolve(queuePair.receiveDomain(), true, at, payload.length(), buffers)) {
            receive.capture(whole ? payload.length() : 0, 0, buffers);
            if (payload.copyTo(buffers)) {
                return Verdict.ACCEPTED;
            }
            if (!payload.isReachable()) {
                return Verdict.CALLER_FAULT;
            }
        }
        return failReceive(CompletionStatus.LOC_PROT_ERR, Verdict.OPERATION_FAILED);
    }

    private Verdict completeReceive(Message message, long length) {
        Message arrived = slot.entry.message;
        arrived.operation(message.operation);
        arrived.length = length;
        arrived.solicited = message.solicited;
        arrived.immediate = message.operation.hasImmediate() ? message.immediate : 0;
        arrived.keyToInvalidate = message.operation == Operation.SEND_WITH_INVALIDATE ? message.keyToInvalidate : 0;
        if (slot.complete(CompletionStatus.SUCCESS)) {
            return Verdict.ACCEPTED;
        }
        return reliable ? Verdict.OPERATION_FAILED : drop();
    }

    private Verdict refuseWrite(boolean holdsReceive) {
        return reliable && holdsReceive
                ? failReceive(CompletionStatus.LOC_ACCESS_ERR, Verdict.ACCESS_VIOLATION)
                : refuse(Verdict.ACCESS_VIOLATION);
    }

    private Verdict failReceive(CompletionStatus status, Verdict verdict) {
        queuePair.fail(null); // First, so that whoever polls the error finds the new state.
        slot.complete(status);
        flush();
        if (!reliable) {
            return drop();
        }
        queuePair.adapter.count(Counter.NAKS_SENT);
        return verdict;
    }

    private Verdict drop() {
        phase = Phase.IDLE;
        queuePair.adapter.count(Counter.MESSAGES_DROPPED);
        return Verdict.DROPPED;
    }
}
