package io.verbatim.uverbs.linux;

import io.verbatim.spi.linux.Errno;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntSupplier;

/**
 * A kernel may refuse to destroy a queue pair through which a window is still bound, and then the queues that it uses.
 * Closing must not fail for that, so those commands wait here until a window has been freed. Each returns its errno.
 */
final class PostponedDestroys {
    private final List<IntSupplier> waiting = new ArrayList<>();

    /** If it has to stay, {@code stop} must keep it from touching memory or a completion queue again. */
    synchronized int destroyQueuePair(IntSupplier command, Runnable stop) {
        int errno = command.getAsInt();
        if (errno != Errno.EBUSY) {
            return errno;
        }
        stop.run();
        waiting.add(command);
        return 0;
    }

    /** For a completion queue or a shared receive queue, which a waiting queue pair may hold. */
    synchronized int destroyQueue(IntSupplier command) {
        retry();
        int errno = command.getAsInt();
        if (errno != Errno.EBUSY || waiting.isEmpty()) {
            return errno;
        }
        waiting.add(command);
        return 0;
    }

    /** Oldest first, which is queue pairs before their queues. */
    synchronized void retry() {
        waiting.removeIf(command -> command.getAsInt() != Errno.EBUSY);
    }
}
