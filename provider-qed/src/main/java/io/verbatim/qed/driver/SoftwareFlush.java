package io.verbatim.qed.driver;

import io.verbatim.spi.CompletionSink;
import java.util.Arrays;

/**
 * The work queues of one completion queue that only the driver can flush. On RoCE the kernel tells the firmware nothing
 * when a queue pair fails before it was connected, so their requests would never complete.
 */
final class SoftwareFlush {
    /** Replaced whole, so that polling takes no lock. */
    private volatile WorkQueue[] queues = {};

    synchronized void add(WorkQueue queue) {
        WorkQueue[] known = queues;
        for (WorkQueue each : known) {
            if (each.equals(queue)) {
                return;
            }
        }
        WorkQueue[] more = Arrays.copyOf(known, known.length + 1);
        more[known.length] = queue;
        queues = more;
    }

    synchronized void remove(WorkQueue queue) {
        queues = Arrays.stream(queues).filter(each -> !each.equals(queue)).toArray(WorkQueue[]::new);
    }

    int poll(CompletionSink sink, int limit) {
        int given = 0;
        for (WorkQueue queue : queues) {
            given += queue.flush(queue.posted(), 0, sink, limit - given);
        }
        return given;
    }
}
