package io.verbatim.softnic.adapter;

import io.verbatim.Capabilities;
import io.verbatim.Limit;
import io.verbatim.ResourcePool;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/** Holds a device's objects, and the memory that they would pin, to its limits. Thread-safe. */
final class Pools {
    private final Map<Limit, Pool> pools = new EnumMap<>(Limit.class);
    private final String device;
    private final long lockedLimit;
    private long lockedBytes;

    Pools(String device, Capabilities capabilities, long lockedLimit) {
        this.device = device;
        this.lockedLimit = lockedLimit;
        for (Limit limit : List.of(Limit.QUEUE_PAIRS, Limit.COMPLETION_QUEUES, Limit.DOMAINS, Limit.REGIONS,
                Limit.WINDOWS, Limit.ADDRESS_HANDLES, Limit.SHARED_RECEIVE_QUEUES)) {
            String name = limit.name().toLowerCase(Locale.ROOT).replace('_', ' ');
            pools.put(limit, new Pool(name, capabilities.limit(limit), limit == Limit.QUEUE_PAIRS ? 1 : 0));
        }
    }

    void take(Limit kind) {
        Objects.requireNonNull(pools.get(kind)).take();
    }

    void release(Limit kind) {
        Objects.requireNonNull(pools.get(kind)).release();
    }

    synchronized void takeRegion(long bytes) {
        if (bytes > lockedLimit - lockedBytes) {
            throw new VerbsException(Reason.EXHAUSTED, ("Cannot register %d bytes on %s: with the %d registered "
                    + "already, that exceeds its locked-memory limit of %d bytes. Close unused regions, or raise "
                    + "verbatim.locked-memory-limit (on an adapter: ulimit -l).")
                    .formatted(bytes, device, lockedBytes, lockedLimit));
        }
        take(Limit.REGIONS);
        lockedBytes += bytes;
    }

    synchronized void releaseRegion(long bytes) {
        lockedBytes -= bytes;
        release(Limit.REGIONS);
    }

    List<ResourcePool> snapshot() {
        return pools.values().stream().map(Pool::snapshot).filter(pool -> pool.capacity() > 0).toList();
    }
}
