package io.verbatim.softnic.link.roce;

import io.verbatim.softnic.fault.Injector;
import io.verbatim.softnic.fault.PacketFaults;
import io.verbatim.softnic.link.EventCounts;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.concurrent.atomic.AtomicBoolean;
import jdk.net.ExtendedSocketOptions;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The device's UDP socket. Every packet passes here, whole, in either direction. */
final class Wire {
    private static final Logger LOG = LoggerFactory.getLogger(Wire.class);
    /** The system may grant less; on Linux, {@code net.core.rmem_max} and {@code wmem_max}. */
    private static final int WANTED_BUFFER_BYTES = 4 << 20;

    final Endpoint local;
    final int receiveBufferBytes;
    private final EventCounts<PacketEvent> counts;
    /** It never blocks, so that neither a full buffer nor an interrupt of a posting thread can stop it. */
    private final DatagramChannel socket;
    private final Selector selector;
    private final SelectionKey key;
    private final AtomicBoolean warned = new AtomicBoolean();
    private @Nullable PacketFaults faults;

    private Wire(Endpoint local, EventCounts<PacketEvent> counts, DatagramChannel socket) throws IOException {
        this.local = local;
        this.counts = counts;
        this.socket = socket;
        if (socket.supportedOptions().contains(ExtendedSocketOptions.IP_DONTFRAGMENT)) {
            socket.setOption(ExtendedSocketOptions.IP_DONTFRAGMENT, true);
        }
        socket.setOption(StandardSocketOptions.SO_RCVBUF, WANTED_BUFFER_BYTES)
                .setOption(StandardSocketOptions.SO_SNDBUF, WANTED_BUFFER_BYTES).bind(local.socket())
                .configureBlocking(false);
        receiveBufferBytes = socket.getOption(StandardSocketOptions.SO_RCVBUF);
        selector = Selector.open();
        key = socket.register(selector, SelectionKey.OP_READ);
    }

    static Wire open(Endpoint local, EventCounts<PacketEvent> counts) throws IOException {
        DatagramChannel socket = DatagramChannel
                .open(local.gid().isIpv4() ? StandardProtocolFamily.INET : StandardProtocolFamily.INET6);
        try {
            return new Wire(local, counts, socket);
        } catch (IOException refused) {
            socket.close();
            throw refused;
        }
    }

    /** Call it before any packet passes. */
    void injectFrom(Injector injector) {
        faults = injector.packets(local.socket(), (packet, peer) -> emit(packet, Endpoint.of(peer)));
    }

    /** Whether a packet from this address could get there. A device on loopback sends nothing beyond it. */
    boolean reaches(Endpoint peer) {
        return peer.gid().isIpv4() == local.gid().isIpv4() && peer.unicast() && (peer.loopback() || !local.loopback());
    }

    /** Sends the bytes from 0 to the limit, or loses them. Any thread may, with any lock held. */
    void send(ByteBuffer packet, Endpoint peer) {
        if (faults != null && faults.isOn() && reaches(peer)) {
            faults.send(packet, peer.socket());
        } else {
            emit(packet, peer);
        }
    }

    private void emit(ByteBuffer packet, Endpoint peer) {
        boolean sent = false;
        try {
            // The socket has a lock of its own, but waiting for that one allocates.
            synchronized (socket) {
                sent = reaches(peer) && socket.send(packet.position(0), peer.socket()) > 0;
            }
        } catch (IOException failure) {
            if (socket.isOpen() && !warned.getAndSet(true)) {
                LOG.warn("Cannot send {} bytes from {} to {}: {}. Check the route and the path's MTU. Further failures"
                        + " are only counted, as packets_unsent.", packet.limit(), local.socket(), peer.socket(),
                        failure.getMessage());
            }
        }
        counts.count(sent ? PacketEvent.PACKETS_SENT : PacketEvent.PACKETS_UNSENT);
    }

    /** Puts the next packet between 0 and the limit and returns its source, or returns null. For the one receiver. */
    @Nullable
    InetSocketAddress receive(ByteBuffer packet) throws IOException {
        InetSocketAddress source;
        do {
            source = (InetSocketAddress) socket.receive(packet.clear());
            packet.flip();
        } while (source != null && faults != null && faults.isOn() && !faults.admits(packet, source));
        if (source != null) {
            counts.count(PacketEvent.PACKETS_RECEIVED);
        }
        return source;
    }

    /** Sleeps until {@link #receive} may have something, or the wire is closed. */
    void await() throws IOException {
        key.interestOps(SelectionKey.OP_READ);
        selector.select(_ -> {
        });
    }

    /** Takes the socket from the selector until the next {@link #await}, which spares senders its bookkeeping. */
    void stopWatching() throws IOException {
        key.interestOps(0);
        selector.selectNow();
    }

    boolean isOpen() {
        return selector.isOpen();
    }

    void close() {
        try (socket) {
            selector.close();
        } catch (IOException failure) {
            LOG.warn("Cannot close the socket at {}", local.socket(), failure);
        }
    }
}
