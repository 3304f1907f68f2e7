package io.verbatim.spi;

import java.net.InetSocketAddress;

/**
 * One end of a managed connection ({@code rdma_cm_id}). The core keeps its deadlines and its keep-alive.
 *
 * <p>The provider implements it, and the core closes it. Its methods are control calls. Failures go to
 * {@link ConnectionEvents}.
 */
public interface ConnectionDriver {
    /** The wildcard address while it is not yet known. */
    InetSocketAddress localAddress();

    /**
     * Ends the connection at whatever stage it is, without waiting: moves the queue pair to ERROR and tells the peer.
     * {@link ConnectionEvents#ended} follows when the peer has answered, or at once if none is expected.
     */
    void disconnect();

    /** Frees it, before the queue pair is closed. */
    void close();
}
