package io.verbatim.spi;

/**
 * Registered memory ({@code ibv_mr}).
 *
 * <p>The provider implements it, and the core closes it before it frees the memory. Any thread may read the keys.
 */
public interface RegionDriver {
    int localKey();

    int remoteKey();

    /** After a normal return the device no longer touches the memory. Throws {@code BUSY} if a window is bound. */
    void close();
}
