package io.verbatim.softnic.link.roce;

import io.verbatim.Gid;
import io.verbatim.QueuePairChange;
import io.verbatim.softnic.adapter.Buffers;
import io.verbatim.softnic.adapter.Responder;
import io.verbatim.softnic.adapter.SendEntry;
import io.verbatim.softnic.adapter.SoftQueuePair;

/** An RC queue pair: sorts its packets between the sending and the receiving half. */
final class RcChannel implements RoceChannel {
    private final Route route;
    private final RcSender sender;
    private final RcReceiver receiver;

    RcChannel(RoceLink link, SoftQueuePair queuePair) {
        route = new Route(link, queuePair);
        sender = new RcSender(route);
        receiver = new RcReceiver(route);
    }

    @Override
    public boolean transmit(SendEntry request) {
        return sender.transmit(request);
    }

    @Override
    public void rewind() {
        sender.rewind();
    }

    @Override
    public boolean receive(Packet packet, Buffers payload, Gid source) {
        if (packet.opcode.isResponse()) {
            synchronized (route.queuePair.requester()) {
                if (!route.isSending() || !route.leadsTo(source)) {
                    return false;
                }
                sender.receive(packet, payload);
                return true;
            }
        }
        Responder responder = route.queuePair.responder();
        synchronized (responder) {
            if (!responder.isReceiving() || !route.leadsTo(source)) {
                return false;
            }
            receiver.receive(packet, payload);
            return true;
        }
    }

    /** Takes the answer to a {@link Greeting}, and returns whether it was asked for. */
    boolean greeted(Mad answer, Gid source) {
        synchronized (route.queuePair.requester()) {
            return route.isSending() && route.leadsTo(source) && sender.greeted(answer);
        }
    }

    @Override
    public void settle() {
        synchronized (route.queuePair.responder()) {
            receiver.payAck();
        }
    }

    @Override
    public void modified(QueuePairChange change) {
        // An application that has seen a message may end the connection before the receiving thread has settled.
        receiver.payAck();
        route.modified(change);
        sender.modified(change);
        receiver.modified(change);
    }

    @Override
    public void close() {
        receiver.payAck();
    }
}
