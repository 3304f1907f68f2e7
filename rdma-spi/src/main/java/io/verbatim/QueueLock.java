package io.verbatim;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.locks.LockSupport;

/**
 * Guards a queue for the few nanoseconds of a post or poll, at the cost of one atomic instruction. Not reentrant. Queues
 * on the data path extend it, since a lock object of its own would cost them a dependent load at each use.
 */
class QueueLock {
    private static final VarHandle HELD = Handles.field(MethodHandles.lookup(), "held", int.class);
    private static final int SPINS = 256;
    private static final long NAP_NANOS = 10_000;

    private final boolean enabled;
    @SuppressWarnings("UnusedVariable") // Accessed through HELD.
    private int held;

    QueueLock(boolean enabled) {
        this.enabled = enabled;
    }

    final void lock() {
        if (enabled && !HELD.compareAndSet(this, 0, 1)) {
            contend();
        }
    }

    final void unlock() {
        if (enabled) {
            HELD.setRelease(this, 0);
        }
    }

    final boolean hasLock() {
        return enabled;
    }

    private void contend() {
        for (long tries = 0; (int) HELD.getOpaque(this) != 0 || !HELD.compareAndSet(this, 0, 1); tries++) {
            if (tries < SPINS) {
                Thread.onSpinWait();
            } else {
                // The holder has lost its processor, or is a software device copying a large message.
                LockSupport.parkNanos(NAP_NANOS);
            }
        }
    }
}
