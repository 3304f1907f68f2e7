package io.verbatim.config;

import io.verbatim.spi.Backend;
import io.verbatim.spi.Option;
import java.util.List;
import java.util.Optional;

/** The keys that every provider has. */
public final class CoreOptions {
    private static final int MAX_PORT_NUMBER = 255;
    private static final int MAX_GID_INDEX = 255;

    public static final Option<Optional<String>> PROVIDER =
            Option.text("provider", "The provider's name", "").optional().shared();
    public static final Option<Backend> BACKEND =
            Option.choice("backend", "What an adapter's driver runs against", Backend.HARDWARE).shared();
    public static final Option<Optional<String>> DEVICE =
            Option.text("device", "The device's name", "").optional().shared();
    public static final Option<Optional<Integer>> PORT_NUMBER =
            Option.integer("port-number", "The device's port", 1, 1, MAX_PORT_NUMBER).optional().shared();
    public static final Option<Optional<Integer>> GID_INDEX =
            Option.integer("gid-index", "The entry of the port's GID table", 0, 0, MAX_GID_INDEX).optional().shared();
    public static final Option<Boolean> TRACE = Option.flag("trace", "Log requests and completions", false).shared();
    public static final Option<Optional<Boolean>> JMX =
            Option.flag("jmx", "Give the device an MBean; unless set, only if JMX runs already", false).optional()
                    .shared();

    public static final List<Option<?>> ALL = List.of(PROVIDER, BACKEND, DEVICE, PORT_NUMBER, GID_INDEX, TRACE, JMX);

    private CoreOptions() {
    }
}
