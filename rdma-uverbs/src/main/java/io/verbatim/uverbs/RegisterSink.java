package io.verbatim.uverbs;

/**
 * The device's end of an emulated register page. It is called on the storing thread, once for each store, in program
 * order. A value is the stored bytes read as a little-endian number: reverse them for a big-endian register.
 */
public interface RegisterSink {
    void store32(long offset, int bytes);

    void store64(long offset, long bytes);

    /** The driver has called {@link Mmio#flush()}: a run of write-combined stores is complete. */
    default void flush() {
    }
}
