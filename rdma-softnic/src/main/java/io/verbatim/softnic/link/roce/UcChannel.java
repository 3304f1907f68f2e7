package io.verbatim.softnic.link.roce;

import io.verbatim.CompletionStatus;
import io.verbatim.Gid;
import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairChange.Attribute;
import io.verbatim.softnic.adapter.Buffers;
import io.verbatim.softnic.adapter.Requester;
import io.verbatim.softnic.adapter.Responder;
import io.verbatim.softnic.adapter.Scheduler.Timer;
import io.verbatim.softnic.adapter.SendEntry;
import io.verbatim.softnic.adapter.SoftQueuePair;

/** A UC queue pair. Nothing comes back to set its pace, so a long message leaves in bursts with pauses between. */
final class UcChannel implements RoceChannel {
    /** A packet this little behind is a late copy. One further behind is from a sender that began elsewhere. */
    private static final int LATE_PACKETS = 1024;

    private final Route route;
    private final Requester requester;
    private final Responder responder;
    private final Timer pause;
    private int sequence;
    /** Of the request that is being offered. */
    private long sentPackets;
    private boolean pausing;
    private int expected;
    private boolean heardFromPeer;

    UcChannel(RoceLink link, SoftQueuePair queuePair) {
        route = new Route(link, queuePair);
        requester = queuePair.requester();
        responder = queuePair.responder();
        pause = link.adapter.scheduler().newTimer(this::goOn);
    }

    @Override
    public boolean transmit(SendEntry request) {
        if (pausing) {
            return false;
        }
        int packets = Psn.packets(request.length(), route.mtu());
        long end = Math.min(packets, sentPackets + route.link.burstPackets());
        while (sentPackets < end) {
            if (!route.sendPart(request, sentPackets++, sequence++, false)) {
                sentPackets = 0;
                requester.abandon(request, CompletionStatus.LOC_PROT_ERR);
                return true;
            }
        }
        if (sentPackets < packets) {
            pausing = true;
            pause.runWithin(RoceLink.PAUSE_NANOS);
            return false;
        }
        sentPackets = 0;
        requester.acknowledge(request.sequence());
        return true;
    }

    private void goOn() {
        synchronized (requester) {
            pausing = false;
            requester.resume();
        }
    }

    @Override
    public boolean receive(Packet packet, Buffers payload, Gid source) {
        synchronized (responder) {
            if (!responder.isReceiving() || !route.leadsTo(source)) {
                return false;
            }
            int ahead = Psn.distance(packet.sequence, expected);
            if (ahead != 0) {
                route.link.counts.count(PacketEvent.PACKETS_OUT_OF_SEQUENCE);
                if (heardFromPeer && ahead < 0 && ahead >= -LATE_PACKETS) {
                    return true;
                }
                responder.abandonMessage();
            }
            heardFromPeer = true;
            expected = packet.sequence + 1;
            route.place(packet, payload);
            return true;
        }
    }

    @Override
    public void rewind() {
        sentPackets = 0;
    }

    @Override
    public void modified(QueuePairChange change) {
        route.modified(change);
        if (change.has(Attribute.SEND_SEQUENCE)) {
            sequence = change.get(Attribute.SEND_SEQUENCE);
        }
        if (change.has(Attribute.RECEIVE_SEQUENCE)) {
            expected = change.get(Attribute.RECEIVE_SEQUENCE);
            heardFromPeer = false;
        }
    }

    @Override
    public void close() {
        pause.cancel();
    }
}
