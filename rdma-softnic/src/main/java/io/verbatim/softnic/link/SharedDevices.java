package io.verbatim.softnic.link;

import io.verbatim.spi.Settings;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Lets the contexts that are open at the same time share one device, as they would share an adapter. Thread-safe.
 *
 * @param <D> the device
 */
public final class SharedDevices<D> {
    private final Map<String, Shared<D>> open = new HashMap<>();
    private final Function<D, Map<String, Long>> counters;
    private final Consumer<D> closer;

    private static final class Shared<D> {
        final D device;
        int leases;

        Shared(D device) {
            this.device = device;
        }
    }

    /** One context's hold on a device. */
    public final class Lease {
        private final String key;
        private final Shared<D> shared;
        private final Map<String, Long> countsAtStart;

        private Lease(String key, Shared<D> shared) {
            this.key = key;
            this.shared = shared;
            countsAtStart = counters.apply(shared.device);
        }

        public D device() {
            return shared.device;
        }

        /** The whole device's counts since this lease began. */
        public Map<String, Long> counters() {
            Map<String, Long> counts = new LinkedHashMap<>(counters.apply(shared.device));
            counts.replaceAll((name, count) -> count - countsAtStart.getOrDefault(name, 0L));
            return counts;
        }

        /** Call it once. The last one closes the device. */
        public void release() {
            synchronized (SharedDevices.this) {
                if (--shared.leases == 0) {
                    open.remove(key);
                    closer.accept(shared.device);
                }
            }
        }
    }

    public SharedDevices(Function<D, Map<String, Long>> counters, Consumer<D> closer) {
        this.counters = counters;
        this.closer = closer;
    }

    /** Joins the open device that has this name and equal settings, or else opens one. */
    public synchronized Lease acquire(String name, Settings settings, Supplier<D> opener) {
        String key = name + " " + settings;
        Shared<D> shared = open.computeIfAbsent(key, _ -> new Shared<>(opener.get()));
        shared.leases++;
        return new Lease(key, shared);
    }
}
