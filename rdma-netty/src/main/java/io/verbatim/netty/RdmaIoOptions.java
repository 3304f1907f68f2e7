package io.verbatim.netty;

import io.verbatim.Configuration;
import io.verbatim.Device;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What the event loops of one {@link RdmaIoHandler#newFactory(RdmaIoOptions) factory} share. Immutable. A value out of
 * range throws {@link IllegalArgumentException}.
 */
public final class RdmaIoOptions {
    private static final long LEAST_MEMORY_LIMIT = 64 << 10;
    private static final Duration LONGEST_SPIN = Duration.ofMinutes(1);

    final @Nullable Configuration configuration;
    final @Nullable Device device;
    final long memoryLimit;
    final Duration spin;

    private RdmaIoOptions(@Nullable Configuration configuration, @Nullable Device device, long memoryLimit,
            Duration spin) {
        this.configuration = configuration;
        this.device = device;
        this.memoryLimit = memoryLimit;
        this.spin = spin;
    }

    /** Each {@code with} method gives its default. */
    public static RdmaIoOptions defaults() {
        // Longer than a sleeping peer takes to wake and answer, or the two would keep missing each other.
        Duration spin = Duration.ofNanos(Runtime.getRuntime().availableProcessors() > 1 ? 100_000 : 0);
        return new RdmaIoOptions(null, null, 512L << 20, spin);
    }

    /**
     * Chooses the device, which opens with the first event loop and closes after the last loop and channel.
     * {@link Configuration#load()}.
     */
    public RdmaIoOptions withConfiguration(Configuration chosen) {
        return new RdmaIoOptions(Objects.requireNonNull(chosen), null, memoryLimit, spin);
    }

    /** Uses an open device in place of a configuration. The caller closes it, after the loops have terminated. */
    public RdmaIoOptions withDevice(Device open) {
        return new RdmaIoOptions(null, Objects.requireNonNull(open), memoryLimit, spin);
    }

    /**
     * The most memory that the channels register together; at least 64 KiB. Past half of it, new channels get small
     * buffers. At the limit, connections are refused. 512 MiB.
     */
    public RdmaIoOptions withMemoryLimit(long bytes) {
        if (bytes < LEAST_MEMORY_LIMIT) {
            throw new IllegalArgumentException("The memory limit is " + bytes + " bytes, but must be at least "
                    + LEAST_MEMORY_LIMIT + ".");
        }
        return new RdmaIoOptions(configuration, device, bytes, spin);
    }

    /**
     * How long a loop goes on polling after traffic before it sleeps, from zero to a minute. It buys latency with
     * processor time. 100 microseconds, or zero on one processor.
     */
    public RdmaIoOptions withSpin(Duration time) {
        if (time.isNegative() || time.compareTo(LONGEST_SPIN) > 0) {
            throw new IllegalArgumentException("The spin is " + time + ", but must be from zero to a minute.");
        }
        return new RdmaIoOptions(configuration, device, memoryLimit, time);
    }

    public long memoryLimit() {
        return memoryLimit;
    }

    public Duration spin() {
        return spin;
    }

    @Override
    public String toString() {
        return "memory limit " + memoryLimit + ", spin " + spin + (device == null ? "" : ", on " + device)
                + (configuration == null ? "" : ", configuration " + configuration);
    }
}
