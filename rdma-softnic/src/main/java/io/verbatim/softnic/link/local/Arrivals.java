package io.verbatim.softnic.link.local;

import io.verbatim.QueuePairType;
import io.verbatim.softnic.adapter.Adapter;
import io.verbatim.softnic.adapter.Buffers;
import io.verbatim.softnic.adapter.Counter;
import io.verbatim.softnic.adapter.Message;
import io.verbatim.softnic.adapter.Responder;
import io.verbatim.softnic.adapter.SoftQueuePair;
import io.verbatim.softnic.adapter.SoftRegion;
import io.verbatim.softnic.adapter.Verdict;
import io.verbatim.softnic.link.local.ControlSocket.Kind;

/**
 * What an RC or UC queue pair takes from a peer in another process. The responder's lock guards it.
 *
 * <p>The rings lose nothing, so whatever the responder has taken, its answer is on the way. It therefore ignores each
 * fragment but the next, and no retry can run a request twice.
 */
final class Arrivals {
    /** Its gate is shut before the queue pair changes, so a peer that is inside knows the state and the rights. */
    final Porter porter = new Porter();
    private final Adapter adapter;
    private final SoftQueuePair queuePair;
    private final Responder responder;
    private final boolean reliable;
    private final Loan loan = new Loan();
    /** How much of the arriving message has been taken. */
    private long takenBytes;

    Arrivals(Adapter adapter, SoftQueuePair queuePair) {
        this.adapter = adapter;
        this.queuePair = queuePair;
        responder = queuePair.responder();
        reliable = queuePair.type() == QueuePairType.RC;
    }

    /** Returns what the responder made of a fragment of the message that is due. A read's data goes into the answer. */
    Verdict serve(Visitor sender, RequestFrame request, AnswerFrame answer) {
        Message message = request.message;
        if (!reliable && request.offset == 0) {
            takenBytes = 0;
        }
        if (request.offset != takenBytes) {
            adapter.count(Counter.MESSAGES_DROPPED);
            return Verdict.DROPPED;
        }
        long end = message.operation.isAtomic() ? message.length : request.offset + request.dataBytes();
        boolean last = end == message.length;
        Verdict verdict = message.operation.isSend() || message.operation.isWrite()
                ? take(sender, request, last)
                : fetch(request, answer);
        if (verdict == Verdict.ACCEPTED) {
            takenBytes = last ? 0 : end;
            if (last && reliable && !message.operation.isSend()) {
                invite(sender, request);
            }
        } else if (verdict == Verdict.CALLER_FAULT && !request.lent) {
            throw new PeerFault("its file has been truncated");
        }
        answer.offset = end;
        answer.rnrTimer = queuePair.attributes().rnrTimer();
        return verdict;
    }

    /** Whether the last fragment that was accepted ended its message. */
    boolean isBetweenMessages() {
        return takenBytes == 0;
    }

    private Verdict take(Visitor sender, RequestFrame request, boolean last) {
        Buffers data = request.lent ? loan.read(request, sender) : request.payload(0, request.payloadBytes);
        if (data == null) {
            return Verdict.CALLER_FAULT;
        }
        return request.message.operation.isSend()
                ? responder.send(request.message, data, request.offset == 0, last)
                : responder.write(request.message, data, request.offset == 0, last);
    }

    private Verdict fetch(RequestFrame request, AnswerFrame answer) {
        Message message = request.message;
        if (message.operation.isAtomic()) {
            Verdict verdict = responder.atomic(message);
            answer.original = message.original;
            return verdict;
        }
        // Every fragment is admitted: a later one might name another range, or follow one that was no read.
        Verdict verdict = responder.admitRead(message);
        if (verdict == Verdict.ACCEPTED) {
            verdict = responder.read(message.remoteKey, message.remoteAddress + request.offset,
                    answer.payload(0, request.payloadBytes));
        }
        answer.payloadBytes = verdict == Verdict.ACCEPTED ? request.payloadBytes : 0;
        return verdict;
    }

    /** Follows a write, read or atomic that was accepted: if its region is shared, the next can be direct. */
    private void invite(Visitor sender, RequestFrame request) {
        SoftRegion region = request.message.length == 0 ? null : queuePair.region(request.message.remoteKey);
        if (region == null || !(region.shared() instanceof RegionFile file)) {
            return;
        }
        file.offer(sender, queuePair, region);
        if (porter.gateFor(sender, request.connection) == null) {
            Gate gate = porter.open(sender, request.connection);
            if (gate != null) {
                sender.send(Kind.GATE, Permit.of(queuePair.domainId(), queuePair::serves).encode(ControlSocket.body()
                        .putInt(request.source).putInt(request.connection).putInt(gate.slot).putInt(gate.token)));
            }
        }
    }
}
