package io.verbatim.oracle.kernel;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** The region {@code data}: real memory for the buffers that a driver reads or writes itself. */
public final class DataWindow {
    /** The address by which scenarios name it. */
    public static final long ADDRESS = 0x1000_0000;
    public static final int BYTES = 0x1_0000;

    private DataWindow() {
    }

    /** Each byte equals the low byte of its address. */
    public static MemorySegment allocate() {
        MemorySegment data = Arena.ofAuto().allocate(BYTES, Vendor.PAGE);
        for (int i = 0; i < BYTES; i++) {
            data.set(ValueLayout.JAVA_BYTE, i, (byte) i);
        }
        return data;
    }
}
