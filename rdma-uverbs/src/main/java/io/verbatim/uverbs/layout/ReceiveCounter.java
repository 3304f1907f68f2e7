package io.verbatim.uverbs.layout;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/** The first word of a doorbell record, whose low 16 bits, big-endian, count the receives that have been posted. */
public final class ReceiveCounter {
    public static final int SIZE = 4;
    public static final int MASK = 0xffff;

    private static final VarHandle WORD = BigEndian.BE32.varHandle();

    private ReceiveCounter() {
    }

    /** The store is opaque, so that the JIT neither drops nor merges it. The caller puts the barrier before it. */
    public static void set(MemorySegment record, int posted) {
        WORD.setOpaque(record, 0L, posted & MASK);
    }

    public static int get(MemorySegment record) {
        return (int) WORD.getAcquire(record, 0L) & MASK;
    }
}
