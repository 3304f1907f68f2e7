package io.verbatim.softnic.link.local;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * A word of shared memory by which a queue pair lets its peer touch its domain's memory. The owner opens it with a
 * token that it has not used before. The peer is inside for each access, and can enter only while it finds that token.
 *
 * <pre>
 * 0                      4                8
 * +----------------------+----------------+
 * | token, or 0 for shut | peer is inside |
 * +----------------------+----------------+
 * </pre>
 *
 * Once the session's file is unmapped, every gate counts as shut.
 */
final class Gate {
    static final int TABLE_BYTES = 64 * 1024;
    static final int SLOTS = TABLE_BYTES / Long.BYTES;
    /** Far longer than a copy takes, even with a pause of the garbage collector. Only a stopped peer needs more. */
    static final Duration LONGEST_WAIT = Duration.ofSeconds(2);

    private static final int LINES = TABLE_BYTES / Ring.ALIGNMENT;
    private static final int INSIDE_OFFSET = 4;
    private static final boolean LITTLE_ENDIAN = ByteOrder.nativeOrder().equals(ByteOrder.LITTLE_ENDIAN);
    private static final long INSIDE = LITTLE_ENDIAN ? 1L << Integer.SIZE : 1;
    private static final int SPINS = 1000;
    private static final long NAP_NANOS = TimeUnit.MICROSECONDS.toNanos(50);
    private static final VarHandle INT = JAVA_INT.varHandle();
    private static final VarHandle LONG = JAVA_LONG.varHandle();

    final int slot;
    final int token;
    final MemorySegment table;
    private final long at;
    private final long vacant;
    /** Known only to the owner. */
    private volatile boolean open;
    private boolean abandoned;

    Gate(MemorySegment table, int slot, int token) {
        if (slot < 0 || slot >= SLOTS || token == 0) {
            throw new PeerFault("it named gate " + slot + " with the token " + token);
        }
        this.table = table;
        this.slot = slot;
        this.token = token;
        // Gates share a cache line only when there are more of them than lines.
        at = (long) (slot % LINES) * Ring.ALIGNMENT + (long) (slot / LINES) * Long.BYTES;
        vacant = Integer.toUnsignedLong(token) << (LITTLE_ENDIAN ? 0 : Integer.SIZE);
    }

    void open() {
        LONG.setVolatile(table, at, vacant);
        open = true;
    }

    boolean isOpen() {
        return open;
    }

    boolean enter() {
        try {
            return LONG.compareAndSet(table, at, vacant, vacant | INSIDE);
        } catch (IllegalStateException unmapped) {
            return false;
        }
    }

    void leave() {
        try {
            INT.setRelease(table, at + INSIDE_OFFSET, 0);
        } catch (IllegalStateException unmapped) {
            // The session has ended, and with it the owner's wait.
        }
    }

    /** Returns whether the peer is outside, now and for good; false if it was still inside at the deadline. */
    synchronized boolean shut(long deadline) {
        if (open) { // Else the slot may be another gate's by now.
            abandoned = !awaitVacancy(deadline);
            open = false;
        }
        return !abandoned;
    }

    private boolean awaitVacancy(long deadline) {
        try {
            INT.setVolatile(table, at, 0);
            for (int looks = 0; (int) INT.getVolatile(table, at + INSIDE_OFFSET) != 0; looks++) {
                if (looks < SPINS) {
                    Thread.onSpinWait();
                } else if (System.nanoTime() - deadline < 0) {
                    LockSupport.parkNanos(NAP_NANOS);
                } else {
                    return false;
                }
            }
            return true;
        } catch (IllegalStateException unmapped) {
            return true;
        }
    }
}
