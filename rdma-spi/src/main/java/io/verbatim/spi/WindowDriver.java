package io.verbatim.spi;

/**
 * A type 2 memory window ({@code ibv_mw}).
 *
 * <p>The provider implements it, and the core closes it before the regions of its domain. Closing is a control call.
 */
public interface WindowDriver {
    /** The key that it was allocated with. Each bind replaces the low 8 bits. */
    int initialKey();

    void close();
}
