package io.verbatim.softnic.link.roce;

import io.verbatim.Gid;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** A device on the network, with all that the data path asks about it: asking its address would allocate. */
record Endpoint(InetSocketAddress socket, Gid gid, boolean loopback, boolean unicast) {
    static Endpoint of(InetSocketAddress socket) {
        InetAddress address = socket.getAddress();
        return new Endpoint(socket, Gid.of(address), address.isLoopbackAddress(),
                !address.isMulticastAddress() && !address.isAnyLocalAddress());
    }

    InetAddress address() {
        return socket.getAddress();
    }
}
