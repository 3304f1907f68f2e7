package io.verbatim.softnic.link.roce;

import io.verbatim.CompletionStatus;
import io.verbatim.Operation;
import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairChange.Attribute;
import io.verbatim.softnic.adapter.Buffers;
import io.verbatim.softnic.adapter.Counter;
import io.verbatim.softnic.adapter.Requester;
import io.verbatim.softnic.adapter.SendEntry;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The sending half of an RC connection: cuts requests into packets within a window, takes the answers, and goes back to
 * the first unanswered packet after a loss. The requester's lock guards it.
 *
 * <p>Each call into the requester may come back as {@link #transmit} or {@link #rewind}, so the state is complete first.
 */
final class RcSender {
    private static final Logger LOG = LoggerFactory.getLogger(RcSender.class);
    private static final int SMALLEST_WINDOW = 2;
    private static final int FIRST_WINDOW = 16;
    private static final int LARGEST_WINDOW = 128;
    /** A long message asks for ACKs on its way, so that the window opens again before it has run empty. */
    private static final int ACKS_PER_WINDOW = 4;
    private static final int FEWEST_PACKETS_PER_ACK = 8;

    private final Route route;
    private final RoceLink link;
    private final Requester requester;
    private final Flights flights = new Flights();
    private final ResendTimer timer;
    private final Greeting greeting = new Greeting();
    // Packet numbers, in ascending order; the flights end at or after them.
    private long unanswered;
    private long next;
    private long neverSent;
    /** The packet after the last that asked for an answer. */
    private long lastAsked;
    private int window = FIRST_WINDOW;
    /** From a rewind until the requester offers again, which after an RNR NAK takes a while. */
    private boolean held;
    /** It has gone back, and the signs of that same loss are to be ignored. */
    private boolean recovering;
    private int readDepth;
    private boolean hasRetries;
    private boolean hasTimeout;

    RcSender(Route route) {
        this.route = route;
        link = route.link;
        requester = route.queuePair.requester();
        timer = new ResendTimer(link.adapter.scheduler(), this::onTimer);
    }

    void modified(QueuePairChange change) {
        if (change.has(Attribute.SEND_SEQUENCE)) {
            unanswered = change.get(Attribute.SEND_SEQUENCE);
            next = unanswered;
            neverSent = unanswered;
            lastAsked = unanswered;
            flights.restart(unanswered);
            window = FIRST_WINDOW;
            recovering = false;
            greeting.forget();
        }
        readDepth = change.has(Attribute.INITIATOR_DEPTH) ? change.get(Attribute.INITIATOR_DEPTH) : readDepth;
        hasRetries = change.has(Attribute.RETRY_COUNT) ? change.get(Attribute.RETRY_COUNT) > 0 : hasRetries;
        hasTimeout = change.has(Attribute.ACK_TIMEOUT) ? change.get(Attribute.ACK_TIMEOUT) > 0 : hasTimeout;
    }

    boolean transmit(SendEntry request) {
        held = false;
        if (flights.isNew(request)) {
            if (next < flights.end()) {
                return false;
            }
            if (flights.isEmpty()) {
                link.busySenders.incrementAndGet();
            }
            flights.add(request, route.mtu());
        }
        pump();
        return true;
    }

    /** While the queue pair can send, the same requests come again. They keep their numbers, for late answers. */
    void rewind() {
        held = true;
        goBack(SMALLEST_WINDOW);
        if (!route.isSending() && !flights.isEmpty()) {
            flights.restart(next);
            link.busySenders.decrementAndGet();
        }
    }

    void receive(Packet answer, Buffers payload) {
        long packet = unanswered + Psn.distance(answer.sequence, unanswered);
        if (packet < unanswered || packet >= neverSent) {
            return;
        }
        long before = unanswered;
        boolean positive = Syndrome.isAck(answer.syndrome);
        boolean plainAck = positive && answer.opcode == Opcode.ACKNOWLEDGE;
        // Every answer vouches for the packets before it, but cannot stand in for a read's or an atomic's data.
        long vouchedFor = plainAck ? packet + 1 : packet;
        while (unanswered < vouchedFor && !flights.oldest().request.fetches()) {
            advanceTo(Math.min(vouchedFor, flights.oldest().end));
        }
        if (unanswered < vouchedFor) {
            link.counts.count(PacketEvent.PACKETS_OUT_OF_SEQUENCE);
            recover(before);
        } else if (answer.syndrome == Syndrome.SEQUENCE_ERROR) {
            link.counts.count(PacketEvent.SEQUENCE_NAKS_RECEIVED);
            recover(before);
        } else if (!positive) {
            takeRefusal(answer.syndrome);
        } else {
            if (!plainAck) {
                takeData(answer, payload);
            }
            window = Math.min(window + 1, LARGEST_WINDOW);
            goOn(before);
        }
    }

    boolean greeted(Mad answer) {
        if (!greeting.take(answer)) {
            return false;
        }
        timer.stop();
        goOn(unanswered);
        return true;
    }

    private void takeRefusal(int syndrome) {
        long sequence = flights.oldest().request.sequence();
        if (Syndrome.isNotReady(syndrome)) {
            requester.receiverNotReady(sequence, Syndrome.timerCode(syndrome));
        } else {
            requester.refused(sequence, Syndrome.status(syndrome));
        }
    }

    /** Whether a read response is called first or last is not checked: after a retry, responders differ in that. */
    private void takeData(Packet answer, Buffers payload) {
        SendEntry request = flights.oldest().request;
        long from = (unanswered - flights.oldest().first) * route.mtu();
        boolean placed;
        if (answer.opcode == Opcode.ATOMIC_ACKNOWLEDGE && request.operation().isAtomic()) {
            placed = requester.deliverAtomic(request, answer.message.original);
        } else if (answer.opcode.isReadResponse() && request.operation() == Operation.READ
                && payload.length() == Math.min(route.mtu(), request.length() - from)) {
            Buffers target = requester.buffersOf(request, from, payload.length());
            placed = target != null && payload.copyTo(target);
        } else {
            requester.refused(request.sequence(), CompletionStatus.BAD_RESP_ERR);
            return;
        }
        if (placed) {
            advanceTo(unanswered + 1);
        } else {
            requester.abandon(request, CompletionStatus.LOC_PROT_ERR);
        }
    }

    /** Within the oldest request, or to its end. */
    private void advanceTo(long packet) {
        unanswered = packet;
        next = Math.max(next, packet);
        recovering = false;
        timer.progressed(packet);
        if (packet == flights.oldest().end) {
            flights.removeOldest();
            if (flights.isEmpty()) {
                link.busySenders.decrementAndGet();
            }
        }
    }

    /** The peer has shown that something was lost. */
    private void recover(long unansweredBefore) {
        if (recovering) {
            return;
        }
        if (hasRetries) {
            link.adapter.count(Counter.RETRIES);
            goBack(Math.max(window / 2, SMALLEST_WINDOW));
            goOn(unansweredBefore);
        } else {
            held = true;
            goOn(unansweredBefore);
            requester.retry();
        }
    }

    private void goBack(int smallerWindow) {
        next = unanswered;
        lastAsked = unanswered;
        window = smallerWindow;
        recovering = true;
        timer.stop();
        greeting.allowAgain();
    }

    /** Reports any progress to the requester, and uses the room that there is now. */
    private void goOn(long unansweredBefore) {
        pump();
        if (!route.isSending()) {
            return;
        }
        requester.acknowledge(flights.lastFinished());
        if (unanswered > unansweredBefore && !flights.isEmpty() && unanswered > flights.oldest().first) {
            requester.progressed();
        }
    }

    private void onTimer() {
        synchronized (requester) {
            if (timer.hasExpired() && route.isSending()) {
                link.adapter.count(Counter.RETRIES);
                goBack(SMALLEST_WINDOW);
                goOn(unanswered);
            }
        }
    }

    private void pump() {
        if (held || flights.isEmpty() || !route.isSending()) {
            return;
        }
        long windowEnd = unanswered + Math.min(window, link.windowShare());
        boolean more = true;
        while (more && next < flights.end()) {
            more = sendNext(flights.holding(next), windowEnd);
        }
        if (hasRetries && hasTimeout && !held) {
            timer.start();
        }
    }

    /** Returns false if the next packet has to wait, or its request has failed. */
    private boolean sendNext(Flights.Flight flight, long windowEnd) {
        SendEntry request = flight.request;
        long end = flight.endOfStep(next);
        // A window that has shrunk may be full of packets that ask for nothing. Then one more must go, and ask.
        if ((end > windowEnd && lastAsked > unanswered) || request.status() != CompletionStatus.SUCCESS) {
            return false;
        }
        boolean asks = request.fetches() || end == flight.end || needsAck(end, windowEnd);
        if (request.fetches()) {
            if (flight.fetchesBefore(next) - flights.oldest().fetchesBefore(unanswered) >= readDepth
                    || (request.operation().isMaskedAtomic() && !peerHasMasks(request))) {
                return false;
            }
            sendFetch(request, next - flight.first, end - next);
        } else if (!route.sendPart(request, next - flight.first, next, asks)) {
            requester.abandon(request, CompletionStatus.LOC_PROT_ERR);
            return false;
        }
        if (next < neverSent) {
            link.counts.count(PacketEvent.PACKETS_RESENT);
        } else if (asks) {
            timer.time(next);
        }
        next = end;
        lastAsked = asks ? end : lastAsked;
        neverSent = Math.max(neverSent, end);
        return true;
    }

    /** Within a message. While nothing is being lost, a full window can rely on an answer that is still to come. */
    private boolean needsAck(long end, long windowEnd) {
        return end - lastAsked >= Math.max(FEWEST_PACKETS_PER_ACK, (windowEnd - unanswered) / ACKS_PER_WINDOW)
                || (end >= windowEnd && (lastAsked <= unanswered || window < LARGEST_WINDOW));
    }

    private void sendFetch(SendEntry request, long index, long packets) {
        long from = index * route.mtu();
        Outbox outbox = link.requests;
        synchronized (outbox) {
            Packet packet = route.begin(outbox, Opcode.request(request.operation(), Opcode.Part.ONLY), next);
            packet.carry(request.message());
            packet.ackRequested = true;
            packet.message.remoteAddress += from;
            packet.message.length = Math.min(request.length() - from, packets * route.mtu());
            outbox.send(route.peer());
        }
    }

    private boolean peerHasMasks(SendEntry request) {
        if (greeting.peer() == Greeting.Peer.UNKNOWN) {
            greeting.ask(route);
        } else if (greeting.peer() == Greeting.Peer.FOREIGN) {
            LOG.warn("A masked atomic on {} fails: RoCE has none, and the peer at {} is not a software adapter of"
                    + " Verbatim. Use MaskedAtomics, which can do with plain ones.", route.queuePair,
                    route.peer().gid());
            requester.abandon(request, CompletionStatus.REM_INV_REQ_ERR);
        }
        return greeting.peer() == Greeting.Peer.OURS;
    }
}
