package io.verbatim.uverbs;

import io.verbatim.Limit;
import java.util.Map;

/**
 * The kernel's answer to {@code QUERY_DEVICE}. Like the real one, it says nothing of inline data or masked atomics.
 *
 * @param hardwareVersion {@code hw_ver}, usually the PCI revision
 * @param flags {@code device_cap_flags}
 * @param limits each limit but {@link Limit#INLINE_BYTES}; those of private data are absent or 0 if the kernel has no
 *     connection manager
 */
public record DeviceAttributes(int hardwareVersion, long flags, Atomics atomics, Map<Limit, Long> limits) {
    /** The flag for local invalidate and send with invalidate. */
    public static final long MEMORY_MANAGEMENT_EXTENSIONS = 1L << 21;
    public static final long WINDOW_TYPE_2A = 1L << 23;
    public static final long WINDOW_TYPE_2B = 1L << 24;

    /** {@code atomic_cap}. */
    public enum Atomics {
        NONE,
        /** Atomic against this device's other operations. */
        DEVICE,
        /** Atomic against processors and other devices too. */
        GLOBAL
    }

    public DeviceAttributes {
        limits = Map.copyOf(limits);
    }

    /** 0 if the kernel did not report it. */
    public long limit(Limit limit) {
        return limits.getOrDefault(limit, 0L);
    }

    /** Whether any of the given flags is set. */
    public boolean hasAny(long wanted) {
        return (flags & wanted) != 0;
    }
}
