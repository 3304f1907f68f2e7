package io.verbatim.netty;

import io.verbatim.Device;
import io.verbatim.Rdma;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The device and memory of one factory's event loops. Each loop and each connection holds a reference, because an
 * accepted channel may outlive the group of its server channel.
 */
final class SharedDevice {
    final Device device;
    final MemoryPool memory;
    private final boolean owned;
    private final AtomicInteger references = new AtomicInteger(1);

    /** Opens it, with one reference. */
    SharedDevice(RdmaIoOptions options) {
        owned = options.device == null;
        if (options.device != null) {
            device = options.device;
        } else {
            device = options.configuration == null ? Rdma.open() : Rdma.open(options.configuration);
        }
        memory = new MemoryPool(device, options.memoryLimit);
    }

    /** Returns false if the last reference has gone. */
    boolean retain() {
        return references.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
    }

    void release() {
        dropEvents();
        if (references.decrementAndGet() == 0) {
            memory.close();
            if (owned) {
                device.close();
            }
        }
    }

    /** Nobody else takes an owned device's events. What matters of them ends a connection, which says so itself. */
    private void dropEvents() {
        try {
            for (boolean more = owned; more;) {
                more = device.awaitEvent(Duration.ZERO).isPresent();
            }
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
        }
    }
}
