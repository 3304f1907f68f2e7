package io.verbatim.spi;

/** Registered memory ({@code ibv_mr}). */
public interface RegionDriver {
    int localKey();

    int remoteKey();

    /** After a normal return the device no longer touches the memory. Throws {@code BUSY} if a window is bound. */
    void close();
}
