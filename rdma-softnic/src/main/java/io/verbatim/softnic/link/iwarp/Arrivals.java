package io.verbatim.softnic.link.iwarp;

import io.verbatim.Operation;
import io.verbatim.softnic.adapter.Buffers;
import io.verbatim.softnic.adapter.Message;
import io.verbatim.softnic.adapter.Responder;
import io.verbatim.softnic.adapter.Verdict;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Checks that well-formed segments come in order, and hands each to the responder or to the request that it answers. */
final class Arrivals {
    private final Responder responder;
    private final Requests requests;
    private final Answers answers;
    private final Message message = new Message();
    private final Buffers payload = new Buffers();
    private final int[] sequences = new int[Opcode.QUEUES];
    /** The bytes so far of each queue's message. */
    private final long[] offsets = new long[Opcode.QUEUES];
    private boolean inSend;

    Arrivals(Responder responder, Requests requests, Answers answers) {
        this.responder = responder;
        this.requests = requests;
        this.answers = answers;
        Arrays.fill(sequences, Segment.FIRST_SEQUENCE);
    }

    /** Takes the segment at the block's start, which is no Terminate. Returns why it is refused, if it is. */
    @Nullable
    Termination take(Segment segment, Block input) {
        Opcode opcode = segment.opcode;
        if (!opcode.isTagged()) {
            if (segment.sequence != sequences[opcode.queue]) {
                return Termination.INVALID_SEQUENCE;
            }
            if (segment.offset != offsets[opcode.queue]) {
                return Termination.INVALID_OFFSET;
            }
            sequences[opcode.queue] += segment.last ? 1 : 0;
            offsets[opcode.queue] = segment.last ? 0 : segment.offset + segment.payloadBytes;
        }
        int at = input.start + Segment.payloadOffset(opcode);
        payload.wrap(input.memory, at, segment.payloadBytes);
        if (opcode == Opcode.READ_RESPONSE) {
            return requests.takeReadResponse(segment, payload);
        }
        if (opcode == Opcode.ATOMIC_RESPONSE) {
            return requests.takeAtomicResponse(AtomicMessages.responseId(input.bytes, at),
                    AtomicMessages.original(input.bytes, at));
        }
        synchronized (responder) {
            if (opcode.isFetch()) {
                return answers.isFull() ? Termination.NO_BUFFER : fetch(opcode, input.bytes, at);
            }
            return opcode == Opcode.WRITE ? write(segment) : send(segment);
        }
    }

    /** No segment tells the length of the whole write, so each is checked as a write of its own. */
    private @Nullable Termination write(Segment segment) {
        if (segment.payloadBytes == 0) {
            return null; // It touches nothing, and opens a connection whatever the queue pair allows.
        }
        message.operation = Operation.WRITE;
        message.remoteKey = segment.key;
        message.remoteAddress = segment.offset;
        message.length = segment.payloadBytes;
        return refusal(responder.write(message, payload, true, true), Termination.ACCESS_RIGHTS,
                Termination.INVALID_SINK);
    }

    private @Nullable Termination send(Segment segment) {
        message.operation = segment.opcode.invalidates() ? Operation.SEND_WITH_INVALIDATE : Operation.SEND;
        message.solicited = segment.opcode.isSolicited();
        message.keyToInvalidate = segment.key;
        boolean first = !inSend;
        inSend = !segment.last;
        return refusal(responder.send(message, payload, first, segment.last), Termination.TOO_LONG,
                Termination.CANNOT_INVALIDATE);
    }

    private @Nullable Termination fetch(Opcode opcode, ByteBuffer bytes, int at) {
        Verdict verdict;
        if (opcode == Opcode.READ_REQUEST) {
            ReadRequest.decode(bytes, at, message);
            verdict = responder.admitRead(message);
            if (verdict == Verdict.ACCEPTED) {
                answers.addRead(message, ReadRequest.sinkKey(bytes, at), ReadRequest.sinkOffset(bytes, at));
            }
        } else {
            if (!AtomicMessages.decodeRequest(bytes, at, message)) {
                return Termination.UNEXPECTED_OPCODE;
            }
            verdict = responder.atomic(message);
            if (verdict == Verdict.ACCEPTED) {
                answers.addAtomic(AtomicMessages.requestId(bytes, at), message.original);
            }
        }
        return refusal(verdict, Termination.INVALID_REQUEST, Termination.INVALID_SOURCE);
    }

    private static @Nullable Termination refusal(Verdict verdict, Termination ifInvalid, Termination ifForbidden) {
        return switch (verdict) {
            case ACCEPTED -> null;
            case NOT_READY -> Termination.NO_BUFFER;
            case INVALID_REQUEST -> ifInvalid;
            case ACCESS_VIOLATION -> ifForbidden;
            case DROPPED, OPERATION_FAILED, CALLER_FAULT -> Termination.LOCAL_FAILURE;
        };
    }
}
