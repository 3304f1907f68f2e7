package io.verbatim.softnic.link.roce;

import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairChange.Attribute;
import io.verbatim.softnic.adapter.Buffers;
import io.verbatim.softnic.adapter.Message;
import io.verbatim.softnic.adapter.Responder;
import io.verbatim.softnic.adapter.Scheduler.Timer;
import io.verbatim.softnic.adapter.Verdict;

/**
 * The receiving half of an RC connection: passes each packet to the responder once and in order, and answers. The
 * responder's lock guards it.
 */
final class RcReceiver {
    private static final long LONGEST_READ_BYTES = 1L << 31;

    private final Route route;
    private final RoceLink link;
    private final Responder responder;
    private final FetchHistory history = new FetchHistory();
    private final Timer pause;
    /** Packet numbers here do not wrap; the wire gets their low bits. */
    private long expected;
    /**
     * What ACKs name: the last packet of a send or write. Linux's rxe would take an ACK with a read's number for its
     * answer.
     */
    private long lastPlaced;
    private int messageCount;
    private boolean owesAck;
    /** A NAK has named the expected packet, and those behind it are dropped in silence. */
    private boolean gapReported;

    // The read that is being answered. It is under way between calls only if it takes more than one burst.
    private long readFirst;
    private long readNext;
    private long readEnd;
    private long readAddress;
    private long readLength;
    private int readKey;
    private boolean readRepeated;
    private boolean turnedAway;

    RcReceiver(Route route) {
        this.route = route;
        link = route.link;
        responder = route.queuePair.responder();
        pause = link.adapter.scheduler().newTimer(this::goOn);
    }

    void modified(QueuePairChange change) {
        int depth = route.queuePair.attributes().responderDepth();
        if (change.has(Attribute.RECEIVE_SEQUENCE)) {
            expected = change.get(Attribute.RECEIVE_SEQUENCE);
            lastPlaced = expected - 1;
            messageCount = 0;
            gapReported = false;
            turnedAway = false;
            readEnd = readNext;
            history.restart(depth);
        } else if (depth > history.depth()) {
            history.restart(depth);
        }
    }

    void receive(Packet request, Buffers payload) {
        long packet = expected + Psn.distance(request.sequence, expected);
        if (readNext < readEnd && packet >= readEnd) {
            // Answers go in order, and there is no queue to keep it in.
            link.counts.count(PacketEvent.PACKETS_OUT_OF_SEQUENCE);
            turnedAway = true;
        } else if (packet > expected) {
            link.counts.count(PacketEvent.PACKETS_OUT_OF_SEQUENCE);
            reportGap();
        } else if (packet < expected) {
            link.counts.count(PacketEvent.DUPLICATE_REQUESTS);
            repeat(request, packet);
        } else {
            Verdict verdict = execute(request, payload);
            gapReported = verdict != Verdict.ACCEPTED;
            refuse(verdict, packet);
        }
    }

    /** Sends the ACK that was held back, if any. */
    void payAck() {
        if (owesAck) {
            owesAck = false;
            answer(Opcode.ACKNOWLEDGE, lastPlaced, Syndrome.ACK, 0);
        }
    }

    private Verdict execute(Packet request, Buffers payload) {
        if (request.opcode == Opcode.RESERVED) {
            return responder.refuse(Verdict.INVALID_REQUEST);
        }
        if (!request.opcode.mayHavePayload()) {
            return fetch(request.message);
        }
        Verdict verdict = route.place(request, payload);
        if (verdict == Verdict.ACCEPTED) {
            lastPlaced = expected++;
            messageCount += request.opcode.last ? 1 : 0;
            // Adapters ask only for signalled requests, and their retry timers run for the others too.
            owesAck |= request.ackRequested || request.opcode.last;
        }
        return verdict;
    }

    private Verdict fetch(Message request) {
        if (request.length > LONGEST_READ_BYTES) {
            return responder.refuse(Verdict.INVALID_REQUEST);
        }
        boolean atomic = request.operation.isAtomic();
        Verdict verdict = atomic ? responder.atomic(request) : responder.admitRead(request);
        if (verdict == Verdict.ACCEPTED) {
            long packet = expected;
            expected += Psn.packets(request.length, route.mtu());
            messageCount++;
            owesAck = false;
            history.add(packet, request);
            answerFetch(request, packet, false);
        }
        return verdict;
    }

    private void repeat(Packet request, long packet) {
        if (request.opcode.mayHavePayload()) {
            owesAck = true;
        } else if (history.recall(packet, request.message, route.mtu())) {
            payAck();
            answerFetch(request.message, packet, true);
        }
    }

    private void answerFetch(Message request, long packet, boolean repeated) {
        if (request.operation.isAtomic()) {
            answer(Opcode.ATOMIC_ACKNOWLEDGE, packet, Syndrome.ACK, request.original);
            return;
        }
        readFirst = packet;
        readNext = packet;
        readEnd = packet + Psn.packets(request.length, route.mtu());
        readAddress = request.remoteAddress;
        readLength = request.length;
        readKey = request.remoteKey;
        readRepeated = repeated;
        sendBurst();
    }

    private void goOn() {
        synchronized (responder) {
            if (responder.isReceiving()) {
                sendBurst();
            }
        }
    }

    /** Another implementation may ask for 2 GiB at once, which must not keep the receiving thread from all others. */
    private void sendBurst() {
        long burstEnd = Math.min(readEnd, readNext + link.burstPackets());
        while (readNext < burstEnd) {
            Verdict verdict = sendReadResponse();
            if (verdict != Verdict.ACCEPTED) {
                readEnd = readNext;
                refuse(verdict, readNext);
                return;
            }
            readNext++;
        }
        if (readNext < readEnd) {
            pause.runWithin(RoceLink.PAUSE_NANOS);
        } else if (turnedAway) {
            turnedAway = false;
            reportGap();
        }
    }

    private Verdict sendReadResponse() {
        long from = (readNext - readFirst) * route.mtu();
        Opcode opcode = Opcode.readResponse(Opcode.Part.of(readNext == readFirst, readNext + 1 == readEnd));
        Outbox outbox = link.answers;
        synchronized (outbox) {
            begin(opcode, readNext, Syndrome.ACK);
            Buffers payload = outbox.payload((int) Math.min(route.mtu(), readLength - from));
            Verdict verdict = readRepeated
                    ? responder.readAgain(readKey, readAddress + from, payload)
                    : responder.read(readKey, readAddress + from, payload);
            if (verdict == Verdict.ACCEPTED) {
                outbox.send(route.peer());
            }
            return verdict;
        }
    }

    private void reportGap() {
        if (!gapReported) {
            gapReported = true;
            link.counts.count(PacketEvent.SEQUENCE_NAKS_SENT);
            sendNak(Syndrome.SEQUENCE_ERROR, expected);
        }
    }

    /** Sends the NAK that the verdict calls for, if any. */
    private void refuse(Verdict verdict, long packet) {
        if (verdict == Verdict.NOT_READY) {
            sendNak(Syndrome.NOT_READY | route.queuePair.attributes().rnrTimer(), packet);
        } else if (verdict != Verdict.ACCEPTED && verdict != Verdict.DROPPED) {
            sendNak(Syndrome.of(verdict), packet);
        }
    }

    private void sendNak(int syndrome, long packet) {
        payAck();
        answer(Opcode.ACKNOWLEDGE, packet, syndrome, 0);
    }

    private void answer(Opcode opcode, long packet, int syndrome, long original) {
        Outbox outbox = link.answers;
        synchronized (outbox) {
            begin(opcode, packet, syndrome).message.original = original;
            outbox.send(route.peer());
        }
    }

    private Packet begin(Opcode opcode, long packet, int syndrome) {
        Packet answer = route.begin(link.answers, opcode, packet);
        answer.syndrome = syndrome;
        answer.messageCount = messageCount;
        return answer;
    }
}
