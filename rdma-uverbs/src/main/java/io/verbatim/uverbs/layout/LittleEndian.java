package io.verbatim.uverbs.layout;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;

/** The integers of a little-endian adapter. The plain accessors skip the alignment check, which rings would pass. */
public final class LittleEndian {
    public static final ValueLayout.OfInt LE32 = JAVA_INT_UNALIGNED.withOrder(LITTLE_ENDIAN);
    public static final ValueLayout.OfLong LE64 = JAVA_LONG_UNALIGNED.withOrder(LITTLE_ENDIAN);
    public static final VarHandle ORDERED32 = JAVA_INT.withOrder(LITTLE_ENDIAN).varHandle();
    public static final VarHandle ORDERED64 = JAVA_LONG.withOrder(LITTLE_ENDIAN).varHandle();

    private LittleEndian() {
    }

    /** Two neighbouring words, to be written with one store. */
    public static long pair(int first, int second) {
        return Integer.toUnsignedLong(first) | (long) second << Integer.SIZE;
    }
}
