package io.verbatim.softnic.link.roce;

import io.verbatim.CompletionStatus;
import io.verbatim.Gid;
import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairChange.Attribute;
import io.verbatim.QueuePairType;
import io.verbatim.softnic.adapter.Buffers;
import io.verbatim.softnic.adapter.Message;
import io.verbatim.softnic.adapter.Responder;
import io.verbatim.softnic.adapter.SendEntry;
import io.verbatim.softnic.adapter.SoftQueuePair;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;

/** A UD queue pair: each message is one packet, and complete once it has left. */
final class UdChannel implements RoceChannel {
    private final RoceLink link;
    private final SoftQueuePair queuePair;
    private final ByteBuffer header = ByteBuffer.allocate(Responder.ROUTING_HEADER_BYTES);
    private final Buffers headerBuffers = new Buffers().wrap(MemorySegment.ofBuffer(header), 0, header.capacity());
    private int sequence;

    UdChannel(RoceLink link, SoftQueuePair queuePair) {
        this.link = link;
        this.queuePair = queuePair;
    }

    @Override
    public boolean transmit(SendEntry request) {
        if (send(request)) {
            queuePair.requester().acknowledge(request.sequence());
        } else {
            queuePair.requester().abandon(request, CompletionStatus.LOC_PROT_ERR);
        }
        return true;
    }

    private boolean send(SendEntry request) {
        Message message = request.message();
        Outbox outbox = link.requests;
        synchronized (outbox) {
            Packet packet = outbox.begin(QueuePairType.UD, Opcode.request(message.operation, Opcode.Part.ONLY),
                    message.queuePair, sequence++);
            packet.carry(message);
            packet.message.queuePair = queuePair.number();
            if (!outbox.gather(queuePair.requester(), request, 0, (int) message.length)) {
                return false;
            }
            if (message.global) {
                outbox.send(link.endpoint(message.gidHigh, message.gidLow));
            } else {
                link.counts.count(PacketEvent.PACKETS_UNSENT);
            }
            return true;
        }
    }

    @Override
    public boolean receive(Packet packet, Buffers payload, Gid source) {
        synchronized (queuePair.responder()) {
            IpHeader.putRoutingHeader(header, source, link.wire.local.gid(), packet.totalBytes());
            queuePair.responder().datagram(packet.message, headerBuffers, payload);
        }
        return true;
    }

    @Override
    public void rewind() {
        // Nothing is kept between calls.
    }

    @Override
    public void modified(QueuePairChange change) {
        if (change.has(Attribute.SEND_SEQUENCE)) {
            sequence = change.get(Attribute.SEND_SEQUENCE);
        }
    }

    @Override
    public void close() {
        // It holds nothing.
    }
}
