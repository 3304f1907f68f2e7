package io.verbatim.spi;

/** What an adapter's driver runs against: the values of {@code verbatim.backend}. */
public enum Backend {
    /** The kernel and a real adapter. */
    HARDWARE,
    /** An emulated kernel and a model of the adapter. */
    EMULATED
}
