package io.verbatim.softnic.link.roce;

import io.verbatim.Gid;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** A device on the network, in both of the forms that the data path needs. */
record Endpoint(InetSocketAddress socket, Gid gid) {
    static Endpoint of(InetSocketAddress socket) {
        return new Endpoint(socket, Gid.of(socket.getAddress()));
    }

    InetAddress address() {
        return socket.getAddress();
    }
}
