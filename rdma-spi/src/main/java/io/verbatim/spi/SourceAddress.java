package io.verbatim.spi;

import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Optional;

/** Asks the routing table which local address reaches a peer. */
final class SourceAddress {
    private static final int ANY_PORT = 9;

    private SourceAddress() {
    }

    static Optional<InetAddress> towards(InetAddress peer) {
        // Connecting a datagram socket only looks the route up; nothing is sent.
        try (DatagramSocket socket = new DatagramSocket()) {
            socket.connect(new InetSocketAddress(peer, ANY_PORT));
            return Optional.of(socket.getLocalAddress());
        } catch (IOException noRoute) {
            return Optional.empty();
        }
    }
}
