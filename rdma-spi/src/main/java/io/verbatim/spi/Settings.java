package io.verbatim.spi;

import io.verbatim.Configuration;
import io.verbatim.Configuration.Entry;
import io.verbatim.VerbsException;
import io.verbatim.config.CoreOptions;
import io.verbatim.config.Keys;
import io.verbatim.config.Problems;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;

/** The checked configuration of one provider: the keys that all have, and its own options. Immutable. */
public final class Settings {
    private final String provider;
    private final List<Option<?>> options;
    private final Map<Option<?>, Entry> given;

    private Settings(String provider, List<Option<?>> options, Map<Option<?>, Entry> given) {
        this.provider = provider;
        this.options = options;
        this.given = given;
    }

    /** A provider's settings, for tools and tests that call it directly. */
    public static Settings of(Configuration configuration, Provider provider) {
        return of(configuration, provider.name(), provider.options());
    }

    /**
     * The settings of a provider with this name and these options. Whole keys that may be another provider's are passed
     * over.
     *
     * @throws VerbsException {@code CONFIGURATION} for an invalid value, or an unknown key that is meant for it
     */
    public static Settings of(Configuration configuration, String provider, List<Option<?>> options) {
        Map<String, Option<?>> byKey = byKey(provider, options);
        Map<Option<?>, Entry> given = new HashMap<>();
        for (Entry entry : configuration.entries()) {
            Optional<String> key =
                    byKey.keySet().stream().filter(k -> Keys.means(entry.key(), k, provider)).findFirst();
            if (key.isPresent()) {
                given.putIfAbsent(byKey.get(key.get()), entry);
            } else if (!Keys.hasPrefix(entry.key()) || Keys.isUnder(entry.key(), provider)) {
                throw Problems.unknownKey(entry, byKey.keySet());
            }
        }
        Settings settings = new Settings(provider, List.copyOf(byKey.values()), Map.copyOf(given));
        settings.options.forEach(settings::get);
        return settings;
    }

    private static Map<String, Option<?>> byKey(String provider, List<Option<?>> options) {
        Map<String, Option<?>> byKey = new LinkedHashMap<>();
        Map<String, Option<?>> byName = new HashMap<>();
        for (Option<?> option : Stream.concat(CoreOptions.ALL.stream(), options.stream()).distinct().toList()) {
            // Names, not only keys, must differ: a key may be shortened to its name.
            if (byName.put(Keys.fold(option.name()), option) != null) {
                throw new VerbsException(VerbsException.Reason.INVALID_ARGUMENT,
                        "Provider %s declares the option '%s', whose name is taken.".formatted(provider, option));
            }
            byKey.put(option.key(provider), option);
        }
        return byKey;
    }

    /** The name of the provider whose settings these are. */
    public String provider() {
        return provider;
    }

    /** The option's value, or its default. The provider must have declared this very instance. */
    public <T> T get(Option<T> option) {
        return entry(option).map(entry -> option.parse(entry.value())
                .orElseThrow(() -> Problems.invalidValue(entry, option.key(provider), option.validValues())))
                .orElse(option.defaultValue());
    }

    public boolean isSet(Option<?> option) {
        return entry(option).isPresent();
    }

    /** Where the option was set, for messages; empty if it has its default. */
    public Optional<String> origin(Option<?> option) {
        return entry(option).map(Entry::origin);
    }

    /** {@code verbatim.backend}. */
    public Backend backend() {
        return get(CoreOptions.BACKEND);
    }

    /** {@code verbatim.device}. The core has already used it to choose the device that it opens. */
    public Optional<String> device() {
        return get(CoreOptions.DEVICE);
    }

    /** {@code verbatim.port-number}, counted from 1. */
    public OptionalInt portNumber() {
        return get(CoreOptions.PORT_NUMBER).map(OptionalInt::of).orElse(OptionalInt.empty());
    }

    /** {@code verbatim.gid-index}. */
    public OptionalInt gidIndex() {
        return get(CoreOptions.GID_INDEX).map(OptionalInt::of).orElse(OptionalInt.empty());
    }

    /** {@code verbatim.trace}. */
    public boolean trace() {
        return get(CoreOptions.TRACE);
    }

    private Optional<Entry> entry(Option<?> option) {
        if (!options.contains(option)) {
            throw new VerbsException(VerbsException.Reason.INVALID_ARGUMENT,
                    "Provider %s reads the option '%s' but does not list it in options().".formatted(provider, option));
        }
        return Optional.ofNullable(given.get(option));
    }

    @Override
    public String toString() {
        return provider + options.stream().filter(given::containsKey).map(given::get).toList();
    }
}
