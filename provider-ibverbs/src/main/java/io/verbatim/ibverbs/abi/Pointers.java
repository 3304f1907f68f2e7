package io.verbatim.ibverbs.abi;

import static io.verbatim.ibverbs.abi.Pointers.NULL;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;

/** Reads memory that the libraries own. Pointers are {@code long} throughout, so that passing one allocates nothing. */
public final class Pointers {
    public static final long NULL = 0;

    private Pointers() {
    }

    /** One element of an array of pointers. */
    public static long element(long array, int index) {
        return view(array + (long) index * Long.BYTES, Long.BYTES).get(JAVA_LONG, 0);
    }

    /** A copy of some bytes; none if the pointer is null. */
    public static byte[] bytes(long address, int length) {
        return address == NULL ? new byte[0] : view(address, length).toArray(JAVA_BYTE);
    }

    @SuppressWarnings("restricted") // A C pointer has no size until it is given one.
    static MemorySegment view(long address, long size) {
        if (address == NULL) {
            throw new IllegalStateException("libibverbs or librdmacm gave a null pointer where it promises none");
        }
        return MemorySegment.ofAddress(address).reinterpret(size);
    }
}
