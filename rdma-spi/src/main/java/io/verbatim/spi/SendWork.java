package io.verbatim.spi;

import io.verbatim.Operation;
import java.lang.foreign.MemorySegment;

/**
 * A checked send request, as a driver reads it. Values that its operation does not use are undefined.
 *
 * <p>The core implements it. A driver may read it only during the post that passed it. {@link #copyInline} throws if
 * another thread has closed the memory meanwhile.
 */
public interface SendWork extends BufferList {
    Operation operation();

    /**
     * Whether it is that operation, with exactly one buffer that is neither empty nor inline. Most requests are, and
     * with a constant for the operation this is a single test.
     */
    default boolean isSimple(Operation operation) {
        return operation() == operation && bufferCount() == 1 && length(0) != 0 && !inline();
    }

    boolean signaled();

    boolean solicited();

    boolean fenced();

    /** Whether the driver must copy the data now, with {@link #copyInline}. Only on sends and writes. */
    boolean inline();

    /** Copies {@code length} bytes of an inline buffer, starting {@code from} bytes into it. */
    void copyInline(int buffer, int from, MemorySegment target, long targetOffset, int length);

    /** For a write, read or atomic. Both it and the key are 0 on a write of no bytes that named no memory. */
    long remoteAddress();

    int remoteKey();

    /** As a number; it travels big-endian. */
    int immediate();

    /** For a send with invalidate, or a local invalidate. */
    int keyToInvalidate();

    /** An atomic has one buffer, whose length is its width: 8, or 4 for masked ones, which then use the low halves. */
    long compare();

    long compareMask();

    /** The value to swap in, or to add. */
    long operand();

    /** The swap mask, or the boundaries of a masked add. */
    long operandMask();

    /** On a UD queue pair. */
    AddressHandleDriver destination();

    int destinationQueuePair();

    int destinationQueueKey();

    /** For {@link Operation#BIND_WINDOW}. */
    WindowBinding binding();

    /** For {@link Operation#VENDOR}. */
    VendorVerb vendorVerb();
}
