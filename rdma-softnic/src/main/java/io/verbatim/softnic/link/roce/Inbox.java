package io.verbatim.softnic.link.roce;

import io.verbatim.softnic.adapter.Buffers;
import io.verbatim.softnic.adapter.SoftQueuePair;
import io.verbatim.softnic.link.SocketTurn;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Checks each packet, and hands it to its queue pair or to the management services. The turn guards it. */
final class Inbox implements Runnable {
    private static final Logger LOG = LoggerFactory.getLogger(Inbox.class);
    /** How many packets one ACK may stand for when more keep coming. */
    private static final int MOST_PACKETS_PER_ACK = 8;
    /** How many packets are taken before a poller gets back to its application, or may take over. */
    private static final int BATCH = 64;

    final SocketTurn turn = new SocketTurn();
    private final RoceLink link;
    /** Larger than any packet, so that one which the socket cuts short shows as too long. */
    private final ByteBuffer bytes = ByteBuffer.allocateDirect(Packet.MOST_BYTES + 1);
    private final MemorySegment memory = MemorySegment.ofBuffer(bytes);
    private final Packet packet = new Packet();
    private final Buffers payload = new Buffers();
    private final InvariantCrc crc = new InvariantCrc();
    private Endpoint source;
    /** The packet is sound, and waits for its delivery. */
    private boolean undelivered;
    /** The channel that got the latest packets, and may owe an ACK for them. */
    private @Nullable RoceChannel current;
    private int packetsForCurrent;
    /** What pollers have taken in this stand-by of the link's thread, up to a batch. */
    private int polledPackets;

    Inbox(RoceLink link) {
        this.link = link;
        source = link.wire.local;
    }

    /** The link's thread. */
    @Override
    public void run() {
        while (link.wire.isOpen()) {
            try {
                if (takeBatch(true) < BATCH) {
                    Thread.interrupted(); // A stray interrupt would turn every later wait into a spin.
                    link.wire.await();
                }
                turn.standBy();
                polledPackets = 0;
            } catch (IOException | RuntimeException failure) {
                report(failure);
            }
        }
    }

    /** For a thread that polls. Returns whether any packet came. */
    boolean poll() {
        if (!turn.tryTake()) {
            return false;
        }
        try {
            int taken = takeBatch(false);
            if (polledPackets < BATCH) {
                polledPackets += taken;
                if (polledPackets >= BATCH) {
                    link.wire.stopWatching();
                }
            }
            return taken > 0;
        } catch (IOException | RuntimeException failure) {
            report(failure);
            return false;
        } finally {
            turn.release();
        }
    }

    private void report(Exception failure) {
        if (link.wire.isOpen()) {
            LOG.error("The roce link of {} failed to take a packet", link.adapter, failure);
        }
    }

    /**
     * Returns how many packets it took.
     *
     * @param mayManage false for a poller: it holds a completion queue's lock, under which no connection may change
     */
    private int takeBatch(boolean mayManage) throws IOException {
        int taken = 0;
        while (taken < BATCH && (undelivered || receive())) {
            if (undelivered && packet.destination == Mad.QUEUE_PAIR && !mayManage) {
                turn.recall();
                break;
            }
            taken++;
            if (undelivered) {
                undelivered = false;
                if (!deliver()) {
                    link.counts.count(PacketEvent.PACKETS_STRAY);
                }
            }
        }
        turnTo(null);
        return taken;
    }

    /** Returns whether a packet came, sound or not. */
    private boolean receive() throws IOException {
        InetSocketAddress from = link.wire.receive(bytes);
        if (from == null) {
            return false;
        }
        if (!from.equals(source.socket())) {
            source = Endpoint.of(from);
        }
        if (!packet.decode(bytes)) {
            link.counts.count(PacketEvent.PACKETS_MALFORMED);
        } else if (!crc.holds(bytes, source, link.wire.local)) {
            link.counts.count(PacketEvent.PACKETS_CORRUPT);
        } else {
            undelivered = true;
        }
        return true;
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
