package io.verbatim.softnic.link.roce;

import io.verbatim.AddressVector;
import io.verbatim.Gid;
import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairState;
import io.verbatim.softnic.adapter.Buffers;
import io.verbatim.softnic.adapter.Requester;
import io.verbatim.softnic.adapter.Responder;
import io.verbatim.softnic.adapter.SendEntry;
import io.verbatim.softnic.adapter.SoftQueuePair;
import io.verbatim.softnic.adapter.Verdict;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Where a connected queue pair's packets go. Written under both of its locks, so either is enough to use it. */
final class Route {
    final RoceLink link;
    final SoftQueuePair queuePair;
    private @Nullable Endpoint peer;

    Route(RoceLink link, SoftQueuePair queuePair) {
        this.link = link;
        this.queuePair = queuePair;
    }

    void modified(QueuePairChange change) {
        change.path().flatMap(AddressVector::gid).ifPresent(gid -> peer = link.endpoint(gid));
    }

    /** From RTR on. */
    Endpoint peer() {
        return Objects.requireNonNull(peer);
    }

    boolean leadsTo(Gid source) {
        return peer != null && peer.gid().equals(source);
    }

    int mtu() {
        return queuePair.attributes().mtu();
    }

    boolean isSending() {
        QueuePairState state = queuePair.state();
        return state == QueuePairState.RTS || state == QueuePairState.SQD;
    }

    Packet begin(Outbox outbox, Opcode opcode, long sequence) {
        return outbox.begin(queuePair.type(), opcode, queuePair.attributes().remoteQueuePair(), sequence);
    }

    /**
     * Sends one packet of a send or write, under the requester's lock.
     *
     * @return false if the request's memory is not its to read
     */
    boolean sendPart(SendEntry request, long index, long sequence, boolean ackRequested) {
        long from = index * mtu();
        long left = request.length() - from;
        Requester requester = queuePair.requester();
        // The first packet answers for all of the memory, so that a bad request leaves no trace at the peer.
        if (index == 0 && left > mtu() && requester.buffersOf(request, 0, left) == null) {
            return false;
        }
        Outbox outbox = link.requests;
        synchronized (outbox) {
            Opcode opcode = Opcode.request(request.operation(), Opcode.Part.of(index == 0, left <= mtu()));
            Packet packet = begin(outbox, opcode, sequence);
            packet.carry(request.message());
            packet.ackRequested = ackRequested;
            if (!outbox.gather(requester, request, from, (int) Math.min(left, mtu()))) {
                return false;
            }
            outbox.send(peer());
            return true;
        }
    }

    /** Hands a packet of a send or write to the responder, under its lock. */
    Verdict place(Packet packet, Buffers payload) {
        Responder responder = queuePair.responder();
        Opcode opcode = packet.opcode;
        if (!packet.fits(mtu())) {
            return responder.refuse(Verdict.INVALID_REQUEST);
        }
        return opcode.operation.isSend()
                ? responder.send(packet.message, payload, opcode.first, opcode.last)
                : responder.write(packet.message, payload, opcode.first, opcode.last);
    }
}
