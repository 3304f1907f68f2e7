package io.verbatim.observe;

import io.verbatim.Device;
import io.verbatim.config.Warnings;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Decides whether a device gets an MBean. */
public final class Jmx {
    private Jmx() {
    }

    /**
     * Starting an MBean server is slow, so unless it is {@code wanted}, one must run already.
     *
     * @return what removes the MBean, or null if there is none
     */
    public static @Nullable Runnable publish(Device device, Optional<Boolean> wanted) {
        if (!wanted.orElse(true)) {
            return null;
        }
        if (OptionalModules.isReadable("java.management")) {
            return wanted.isPresent() || Registration.serverRuns() ? Registration.register(device) : null;
        }
        if (wanted.isPresent()) {
            Warnings.once("verbatim.jmx is set, but this runtime lacks the module java.management, so devices get no"
                    + " MBean. Add it with --add-modules, to jlink or to java.");
        }
        return null;
    }
}
