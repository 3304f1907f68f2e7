package io.verbatim;

import java.util.function.Supplier;

/**
 * Serialises a device's control calls. Reentrant, and never held while application code runs or a thread waits. Locks
 * are taken in this order: control, completion queues, work queues.
 */
final class ControlLock {
    synchronized <T> T call(Supplier<T> action) {
        return action.get();
    }

    synchronized void run(Runnable action) {
        action.run();
    }
}
