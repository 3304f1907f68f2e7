package io.verbatim.spi;

import io.verbatim.ConnectionOptions;
import java.net.InetSocketAddress;

/**
 * A peer's wish to connect. The core answers it exactly once; an answer that throws counts, and frees it too.
 *
 * <p>The provider implements it. Its answers are control calls.
 */
public interface RequestDriver {
    InetSocketAddress peer();

    /** It may be padded with zeros. */
    byte[] privateData();

    /** Starts accepting with an RC queue pair that is in INIT; otherwise like {@link DeviceDriver#connect}. */
    ConnectionDriver accept(QueuePairDriver queuePair, ConnectionOptions options, ConnectionEvents events);

    /** Does nothing more than free the request if the peer has gone. */
    void reject(byte[] privateData);
}
