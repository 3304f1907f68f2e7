package io.verbatim.spi;

import io.verbatim.VerbsException;

/**
 * Takes what happens to a connection. Before it reports an end of either kind, the provider has moved the queue pair
 * to ERROR. Only the first end counts.
 */
public interface ConnectionEvents {
    /** @param privateData what the accepting side sent; ignored on that side itself */
    void established(byte[] privateData);

    /** The peer's application refused, with this data. */
    void rejected(byte[] privateData);

    /** @param cause {@code DISCONNECTED} for an orderly end, {@code REJECTED} if nothing listens, and so on */
    void ended(VerbsException cause);
}
