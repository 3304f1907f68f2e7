package io.verbatim.spi;

/** A type 2 memory window ({@code ibv_mw}). */
public interface WindowDriver {
    /** The key that it was allocated with. Each bind replaces the low 8 bits. */
    int initialKey();

    void close();
}
