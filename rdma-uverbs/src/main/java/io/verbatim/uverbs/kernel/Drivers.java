package io.verbatim.uverbs.kernel;

import io.verbatim.spi.DeviceDriver;
import io.verbatim.spi.DeviceEvents;
import io.verbatim.spi.Provider;
import io.verbatim.spi.Settings;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Takes a {@code UverbsProvider} apart, so that a judge can run its kernel without its driver, or its driver on another
 * kernel. As methods of the provider, these would be part of what vendors see.
 */
public final class Drivers {
    /** The private methods of {@code UverbsProvider}. */
    public interface Parts {
        Kernel kernel(Provider provider, Settings settings);

        DeviceDriver open(Provider provider, Uverbs uverbs, Settings settings, DeviceEvents events);
    }

    private static volatile @Nullable Parts parts;

    private Drivers() {
    }

    /** {@code UverbsProvider} calls this as its class is initialised, and so before any instance of it exists. */
    public static void install(Parts access) {
        parts = access;
    }

    /** The kernel of the configured backend. */
    public static Kernel kernel(Provider provider, Settings settings) {
        return parts().kernel(provider, settings);
    }

    /** Runs the provider's driver on {@code uverbs}, which it takes over, even if it fails. */
    public static DeviceDriver open(Provider provider, Uverbs uverbs, Settings settings, DeviceEvents events) {
        return parts().open(provider, uverbs, settings, events);
    }

    private static Parts parts() {
        return Objects.requireNonNull(parts, "The provider is no UverbsProvider");
    }
}
