package io.verbatim.softnic.link.local;

import io.verbatim.AddressVector;
import io.verbatim.CompletionStatus;
import io.verbatim.Gid;
import io.verbatim.Operation;
import io.verbatim.QueuePairType;
import io.verbatim.softnic.adapter.Buffers;
import io.verbatim.softnic.adapter.Counter;
import io.verbatim.softnic.adapter.Message;
import io.verbatim.softnic.adapter.Requester;
import io.verbatim.softnic.adapter.Responder;
import io.verbatim.softnic.adapter.SendEntry;
import io.verbatim.softnic.adapter.SoftQueuePair;
import io.verbatim.softnic.adapter.Verdict;
import io.verbatim.softnic.link.local.Route.Admission;
import java.util.concurrent.ThreadLocalRandom;

/**
 * An RC or UC queue pair's dealings with a peer in another process. The requester's lock guards the sending side, and
 * the responder's the receiving side.
 *
 * <p>The rings lose nothing, so whatever the responder has taken, its answer is on the way. It therefore ignores each
 * fragment but the next, and no retry can run a request twice. A read's fragments take up as much of the ring as their
 * answers will, so that a long read holds other queue pairs up no more than a long write.
 */
final class RemotePeer {
    private final Exchange exchange;
    private final SoftQueuePair queuePair;
    private final Requester requester;
    private final boolean reliable;
    private final int lid;
    private final boolean global;
    private final long gidLow;
    private final Route.Waiter waiter;
    private final int connection = ThreadLocalRandom.current().nextInt();

    /** The request that is partly in the ring, and how much of it is. */
    private long sending = -1;
    private long sentBytes;
    /** The request that is partly answered, and how much of it is. */
    private long answering = -1;
    private long answeredBytes;
    /** How much of the arriving message has been taken. */
    private long takenBytes;

    RemotePeer(Exchange exchange, SoftQueuePair queuePair, AddressVector path) {
        this.exchange = exchange;
        this.queuePair = queuePair;
        requester = queuePair.requester();
        reliable = queuePair.type() == QueuePairType.RC;
        lid = Identity.lidOf(path);
        global = path.gid().isPresent();
        gidLow = path.gid().map(Gid::low).orElse(0L);
        waiter = new Route.Waiter(requester, reliable);
    }

    boolean is(Identity device) {
        return device.lid() == lid && device.answersTo(global, gidLow);
    }

    boolean isAt(AddressVector path) {
        return Identity.lidOf(path) == lid && path.gid().map(Gid::low).orElse(0L) == gidLow;
    }

    /** See {@link io.verbatim.softnic.adapter.Channel#transmit}. */
    boolean transmit(SendEntry request, int sequence) {
        if (sending != request.sequence()) {
            // The whole range first, so that the peer sees nothing of a request with a bad buffer.
            if (requester.buffersOf(request, 0, request.length()) == null) {
                requester.abandon(request, CompletionStatus.LOC_PROT_ERR);
                return true;
            }
            sending = request.sequence();
            sentBytes = 0;
        }
        if (answering == sending) {
            sentBytes = Math.max(sentBytes, answeredBytes);
        }
        Route route = waiter.routeTo(exchange, lid);
        Admission admission;
        boolean readable = true;
        do {
            synchronized (route) {
                admission = route.isGreeted() && !is(route.peer()) ? Admission.LOST : route.admit(waiter);
                if (admission == Admission.GRANTED) {
                    readable = publishFragment(route, request, sequence);
                }
            }
        } while (admission == Admission.GRANTED && readable && sentBytes < request.length());
        if (admission == Admission.DEFERRED) {
            return false;
        }
        sending = -1;
        if (admission == Admission.LOST) {
            exchange.link.adapter.count(Counter.MESSAGES_DROPPED);
        }
        if (!readable) {
            requester.abandon(request, CompletionStatus.LOC_PROT_ERR);
        } else if (!reliable) {
            requester.acknowledge(request.sequence());
        }
        return true;
    }

    void rewind() {
        sending = -1;
        waiter.forgetRoute();
    }

    /** Takes an answer that may be about the oldest request, whose number on the link is {@code sequence}. */
    void answered(Identity from, Frame answer, SendEntry request, int sequence) {
        if (!reliable || !is(from) || answer.connection != connection || answer.sequence != sequence) {
            return;
        }
        if (answer.verdict == Verdict.NOT_READY) {
            requester.receiverNotReady(request.sequence(), answer.rnrTimer);
        } else if (answer.verdict != Verdict.ACCEPTED) {
            requester.refused(request.sequence(), answer.verdict.status());
        } else {
            accepted(answer, request);
        }
    }

    /** Returns what the responder made of a fragment of the message that is due. A read's data goes into the answer. */
    Verdict serve(Frame request, Frame answer) {
        Responder responder = queuePair.responder();
        Message message = request.message;
        if (!reliable && request.offset == 0) {
            takenBytes = 0;
        }
        if (request.offset != takenBytes) {
            exchange.link.adapter.count(Counter.MESSAGES_DROPPED);
            return Verdict.DROPPED;
        }
        long end = message.operation.isAtomic() ? message.length : request.offset + request.payloadBytes;
        boolean last = end == message.length;
        answer.payloadBytes = 0;
        Verdict verdict = execute(responder, request, answer, last);
        if (verdict == Verdict.CALLER_FAULT) {
            throw new PeerFault("its file has been truncated");
        }
        if (verdict == Verdict.ACCEPTED) {
            takenBytes = last ? 0 : end;
        }
        answer.offset = end;
        return verdict;
    }

    /** Whether the last fragment that was accepted ended its message. */
    boolean isBetweenMessages() {
        return takenBytes == 0;
    }

    private static Verdict execute(Responder responder, Frame request, Frame answer, boolean last) {
        Message message = request.message;
        boolean first = request.offset == 0;
        if (message.operation.isWrite()) {
            return responder.write(message, request.payload(0, request.payloadBytes), first, last);
        }
        if (message.operation.isSend()) {
            return responder.send(message, request.payload(0, request.payloadBytes), first, last);
        }
        if (message.operation.isAtomic()) {
            Verdict verdict = responder.atomic(message);
            answer.message.original = message.original;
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

    /** Returns false if the request's own memory has gone. */
    private boolean publishFragment(Route route, SendEntry request, int sequence) {
        Frame frame = route.request;
        int bytes = fragmentAt(request, sentBytes);
        if (!request.fetches()) {
            Buffers data = requester.buffersOf(request, sentBytes, bytes);
            if (data == null || !data.copyTo(frame.payload(0, bytes))) {
                return false;
            }
        }
        frame.service = queuePair.type();
        frame.destination = queuePair.attributes().remoteQueuePair();
        frame.source = queuePair.number();
        frame.sequence = sequence;
        frame.connection = connection;
        frame.offset = sentBytes;
        frame.payloadBytes = request.operation().isAtomic() ? Frame.OPERAND_BYTES : bytes;
        frame.publishRequest(request.message());
        route.alertPeer();
        sentBytes += bytes;
        return true;
    }

    private void accepted(Frame answer, SendEntry request) {
        long from = answering == request.sequence() ? answeredBytes : 0;
        int bytes = fragmentAt(request, from);
        boolean reads = request.operation() == Operation.READ;
        if (answer.offset != from + bytes || answer.payloadBytes != (reads ? bytes : 0)) {
            throw new PeerFault("it answered bytes %d to %d of a %s with %d bytes that end at %d".formatted(from,
                    from + bytes, request.operation(), answer.payloadBytes, answer.offset));
        }
        boolean stored = true;
        if (reads) {
            Buffers target = requester.buffersOf(request, from, bytes);
            stored = target != null && answer.payload(0, bytes).copyTo(target);
        } else if (request.operation().isAtomic()) {
            stored = requester.deliverAtomic(request, answer.message.original);
        }
        if (!stored) {
            requester.abandon(request, CompletionStatus.LOC_PROT_ERR);
        } else if (answer.offset == request.length()) {
            requester.acknowledge(request.sequence());
        } else {
            answering = request.sequence();
            answeredBytes = answer.offset;
            requester.progressed();
        }
    }

    private static int fragmentAt(SendEntry request, long offset) {
        return (int) Math.min(Frame.LARGEST_PAYLOAD, request.length() - offset);
    }
}
