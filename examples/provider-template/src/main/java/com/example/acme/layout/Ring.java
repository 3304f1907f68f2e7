package com.example.acme.layout;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/**
 * A ring of slots, whose number is a power of two. Both indexes run freely, and one side writes each.
 * <pre>
 * 0          4          64
 * +----------+----------+--------+--------+---
 * | producer | consumer | slot 0 | slot 1 |
 * +----------+----------+--------+--------+---
 * </pre>
 */
public record Ring(MemorySegment memory, int slots, int slotBytes) {
    private static final VarHandle INDEX = JAVA_INT.varHandle();
    private static final long PRODUCER = 0;
    private static final long CONSUMER = 4;
    private static final long FIRST_SLOT = 64;

    public static long bytes(int slots, int slotBytes) {
        return FIRST_SLOT + (long) slots * slotBytes;
    }

    /** The offset of the slot that an index names. */
    public long slot(int index) {
        return FIRST_SLOT + (long) (index & (slots - 1)) * slotBytes;
    }

    public int producer() {
        return (int) INDEX.getAcquire(memory, PRODUCER);
    }

    /** A release, or the other side could see the index before the slot's contents. */
    public void producer(int index) {
        INDEX.setRelease(memory, PRODUCER, index);
    }

    public int consumer() {
        return (int) INDEX.getAcquire(memory, CONSUMER);
    }

    /** A release, or the other side could overwrite the slot while it is being read. */
    public void consumer(int index) {
        INDEX.setRelease(memory, CONSUMER, index);
    }
}
