package io.verbatim.oracle.scenario;

import io.verbatim.oracle.kernel.KernelQp;
import io.verbatim.spi.QueuePairDriver;
import io.verbatim.spi.QueueSizes;
import org.jspecify.annotations.Nullable;

/** A scenario's queue pair. */
final class Pair {
    final QueuePairDriver driver;
    final KernelQp kernel;
    final QueueSizes granted;
    final @Nullable SharedQueue shared;
    /** Whether a chain is posted whole or not at all, as {@code ibv_wr_complete} does. */
    final boolean allOrNothing;
    final Slots sends;
    final Slots receives;

    Pair(QueuePairDriver driver, KernelQp kernel, @Nullable SharedQueue shared, boolean allOrNothing) {
        this.driver = driver;
        this.kernel = kernel;
        this.granted = driver.granted();
        this.shared = shared;
        this.allOrNothing = allOrNothing;
        this.sends = new Slots(granted.sendDepth());
        this.receives = new Slots(granted.receiveDepth());
    }

    long retireReceive(int ticket) {
        return shared != null ? shared.retire(ticket) : receives.retire(ticket);
    }

    void forgetRequests() {
        sends.clear();
        receives.clear();
        if (shared != null) {
            shared.discard(kernel.id);
        }
    }
}
