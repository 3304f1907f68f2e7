package io.verbatim;

import io.verbatim.VerbsException.Reason;
import io.verbatim.config.CoreOptions;
import io.verbatim.config.Keys;
import io.verbatim.spi.Backend;
import io.verbatim.spi.Option;
import io.verbatim.spi.Provider;
import io.verbatim.spi.Settings;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A provider whose description of itself has been read and checked, and whose later failures are contained. */
record LoadedProvider(Provider provider, String name, String description, boolean isSoftware, int priority,
        boolean hasEmulatedBackend, List<Option<?>> options) {
    private static final Pattern NAME = Pattern.compile("[a-z][a-z0-9]*(-[a-z0-9]+)*");
    private static final int MAX_CAUSES = 5;

    /** Throws whatever the provider throws. */
    static LoadedProvider of(Provider provider) {
        // First, since any other method may be missing from a provider of another version.
        int version = provider.spiVersion();
        if (version != Provider.SPI_VERSION) {
            throw new VerbsException(Reason.UNAVAILABLE, ("It was built for SPI version %d, but this rdma-spi has "
                    + "version %d. Use releases of the two that match.").formatted(version, Provider.SPI_VERSION));
        }
        String name = provider.name();
        if (!NAME.matcher(name).matches()) {
            throw new VerbsException(Reason.UNAVAILABLE,
                    "Its name '" + name + "' cannot be part of a key: use lower-case letters, digits and hyphens.");
        }
        LoadedProvider loaded = new LoadedProvider(provider, name, Objects.requireNonNull(provider.description()),
                provider.kind().equals(Provider.Kind.SOFTWARE), provider.priority(), provider.hasEmulatedBackend(),
                List.copyOf(provider.options()));
        Settings.of(Configuration.empty(), name, loaded.options); // Refuses options whose names clash.
        return loaded;
    }

    /** Its keys, the core's first. */
    Stream<String> keys() {
        return Stream.concat(CoreOptions.ALL.stream(), options.stream()).map(option -> option.key(name));
    }

    boolean takes(Configuration.Entry entry) {
        return keys().anyMatch(key -> Keys.means(entry.key(), key, name));
    }

    /** Never empty: having none is a reason to be unavailable. */
    List<DeviceInfo> devices(Settings settings) {
        requireBackend(settings);
        try {
            List<DeviceInfo> devices = contain(() -> List.copyOf(provider.devices(settings)));
            if (devices.isEmpty()) {
                throw new VerbsException(Reason.UNAVAILABLE, "It found no device.");
            }
            return devices;
        } catch (VerbsException e) {
            String reason = String.valueOf(e.getMessage());
            if (!hasEmulatedBackend || settings.backend() == Backend.EMULATED || reason.contains("backend=emulated")) {
                throw e;
            }
            throw new VerbsException(e.reason(),
                    sentence(reason) + " To run without an adapter, set verbatim.backend=emulated.", e);
        }
    }

    void requireBackend(Settings settings) {
        if (settings.backend() == Backend.EMULATED && !hasEmulatedBackend && !isSoftware) {
            throw new VerbsException(Reason.CONFIGURATION, ("verbatim.backend is emulated (from %s), but %s has no "
                    + "emulated backend. Set verbatim.backend=hardware, or choose another provider.")
                    .formatted(settings.origin(CoreOptions.BACKEND).orElseThrow(), name));
        }
    }

    /** Calls into the provider, which may throw anything: missing classes and native libraries are errors. */
    <T> T contain(Supplier<T> call) {
        try {
            return Objects.requireNonNull(call.get(), "the provider returned null");
        } catch (Throwable thrown) {
            throw failure(thrown);
        }
    }

    /** What a provider threw, as the reason why it is unavailable. */
    static VerbsException failure(Throwable thrown) {
        if (thrown instanceof OutOfMemoryError notItsFault) {
            throw notItsFault;
        }
        if (thrown instanceof VerbsException explained) {
            return explained;
        }
        List<String> causes = Stream.iterate(thrown, Objects::nonNull, Throwable::getCause).limit(MAX_CAUSES)
                .map(Throwable::toString).toList();
        return new VerbsException(Reason.UNAVAILABLE,
                sentence("It failed with " + String.join(", caused by ", causes)), thrown);
    }

    static String sentence(String text) {
        return text.endsWith(".") ? text : text + ".";
    }
}
