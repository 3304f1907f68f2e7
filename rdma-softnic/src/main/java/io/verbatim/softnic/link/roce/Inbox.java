package io.verbatim.softnic.link.roce;

import io.verbatim.softnic.adapter.Buffers;
import io.verbatim.softnic.adapter.SoftQueuePair;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The receiving thread: checks each packet, and hands it to its queue pair or to the management services. */
final class Inbox implements Runnable {
    private static final Logger LOG = LoggerFactory.getLogger(Inbox.class);
    /** How many packets one ACK may stand for when more keep coming. */
    private static final int MOST_PACKETS_PER_ACK = 8;

    private final RoceLink link;
    /** Larger than any packet, so that one which the socket cuts short shows as too long. */
    private final ByteBuffer bytes = ByteBuffer.allocateDirect(Packet.MOST_BYTES + 1);
    private final MemorySegment memory = MemorySegment.ofBuffer(bytes);
    private final Packet packet = new Packet();
    private final Buffers payload = new Buffers();
    private final InvariantCrc crc = new InvariantCrc();
    private Endpoint source;
    /** The channel that got the latest packets, and may owe an ACK for them. */
    private @Nullable RoceChannel current;
    private int packetsForCurrent;

    Inbox(RoceLink link) {
        this.link = link;
        source = link.wire.local;
    }

    @Override
    public void run() {
        while (link.wire.isOpen()) {
            try {
                receiveOrWait();
            } catch (IOException | RuntimeException failure) {
                if (link.wire.isOpen()) {
                    LOG.error("The roce link of {} failed to take a packet", link.adapter, failure);
                }
            }
        }
    }

    private void receiveOrWait() throws IOException {
        InetSocketAddress from = link.wire.receive(bytes);
        if (from == null) {
            turnTo(null);
            Thread.interrupted(); // A stray interrupt would turn every later wait into a spin.
            link.wire.await();
            return;
        }
        if (!from.equals(source.socket())) {
            source = Endpoint.of(from);
        }
        if (!packet.decode(bytes)) {
            link.counts.count(PacketEvent.PACKETS_MALFORMED);
        } else if (!crc.holds(bytes, source, link.wire.local)) {
            link.counts.count(PacketEvent.PACKETS_CORRUPT);
        } else if (!deliver()) {
            link.counts.count(PacketEvent.PACKETS_STRAY);
        }
    }

    private boolean deliver() {
        if (packet.destination == Mad.QUEUE_PAIR) {
            turnTo(null);
            Mad mad = Mad.from(packet, bytes);
            return mad != null && link.manage(mad, link.endpoint(source.gid()));
        }
        SoftQueuePair queuePair = link.adapter.queuePair(packet.destination);
        if (queuePair == null || queuePair.type() != packet.service) {
            return false;
        }
        RoceChannel channel = (RoceChannel) queuePair.channel();
        if (!channel.equals(current) || packetsForCurrent == MOST_PACKETS_PER_ACK) {
            turnTo(channel);
        }
        packetsForCurrent++;
        return channel.receive(packet, payload.wrap(memory, packet.headerBytes(), packet.payloadBytes), source.gid());
    }

    private void turnTo(@Nullable RoceChannel next) {
        RoceChannel previous = current;
        current = next;
        packetsForCurrent = 0;
        if (previous != null) {
            previous.settle();
        }
    }
}
