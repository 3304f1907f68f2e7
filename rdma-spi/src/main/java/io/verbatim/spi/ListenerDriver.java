package io.verbatim.spi;

import java.net.InetSocketAddress;

/** A listening address ({@code rdma_listen}). */
public interface ListenerDriver {
    /** With the port that was chosen. */
    InetSocketAddress address();

    /** Frees the address. Requests already reported stay valid until they are answered. */
    void close();
}
