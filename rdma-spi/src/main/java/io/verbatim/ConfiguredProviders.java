package io.verbatim;

import io.verbatim.Configuration.Entry;
import io.verbatim.VerbsException.Reason;
import io.verbatim.config.CoreOptions;
import io.verbatim.config.Keys;
import io.verbatim.config.Problems;
import io.verbatim.config.Sources;
import io.verbatim.config.Warnings;
import io.verbatim.spi.Backend;
import io.verbatim.spi.Settings;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A configuration that has been checked against the providers that are present. */
final class ConfiguredProviders {
    /** What Kubernetes puts into every container's environment for a service whose name begins with "verbatim". */
    private static final Pattern SERVICE_VARIABLE =
            Pattern.compile(".*_(SERVICE_(HOST|PORT(_.+)?)=.*|PORT_\\d+_(TCP|UDP|SCTP).*|PORT=(tcp|udp|sctp)://.*)");

    private final List<LoadedProvider> loaded;
    private final List<ProviderInfo> broken;
    private final Configuration configuration;
    private final Settings core;

    ConfiguredProviders(List<LoadedProvider> loaded, List<ProviderInfo> broken, Configuration given) {
        this.loaded = loaded;
        this.broken = broken;
        // The provider comes first: if its jar is missing, its keys are unknown only as a consequence.
        given.find(Keys.PROVIDER).ifPresent(this::requireKnownProvider);
        this.configuration = given.keeping(this::isKnownKey);
        this.core = Settings.of(configuration.keeping(ConfiguredProviders::isCoreKey), "", List.of());
        loaded.forEach(this::checkOwnOptions);
    }

    /** Best first. */
    List<LoadedProvider> loaded() {
        return loaded;
    }

    List<ProviderInfo> broken() {
        return broken;
    }

    /** The keys that all providers have. */
    Settings core() {
        return core;
    }

    /** The provider that {@code verbatim.provider} names. Throws if that one could not be loaded. */
    Optional<LoadedProvider> named() {
        return core.get(CoreOptions.PROVIDER).map(name -> {
            for (ProviderInfo info : broken) {
                if (Keys.same(info.name(), name)) {
                    throw unusable(info.name(), info.unavailabilityCause().orElseThrow());
                }
            }
            return loaded.stream().filter(provider -> Keys.same(provider.name(), name)).findFirst().orElseThrow();
        });
    }

    /** For asking a provider that may not be the one used: keys that it does not take are left out. */
    Settings probeSettings(LoadedProvider provider) {
        return Settings.of(configuration.keeping(provider::takes), provider.name(), provider.options());
    }

    /** For the provider that is used: a shortened key that it does not take would have no effect, so it is refused. */
    Settings settings(LoadedProvider provider) {
        configuration.entries().forEach(entry -> refuseIdleFault(entry, provider));
        return Settings.of(configuration.keeping(entry -> !namesAnother(entry, provider)), provider.name(),
                provider.options());
    }

    /** Says which provider a failure is of, and why it was tried. */
    VerbsException unusable(String provider, VerbsException cause) {
        String origin = core.origin(CoreOptions.PROVIDER).map(from -> " (from " + from + ")").orElse("");
        return new VerbsException(cause.reason(),
                "Cannot use provider %s%s: %s".formatted(provider, origin, cause.getMessage()), cause);
    }

    String brokenNote() {
        return broken.stream().map(info -> " Provider %s could not be loaded: %s".formatted(info.name(),
                info.unavailabilityCause().orElseThrow().getMessage())).collect(Collectors.joining());
    }

    /** Other shared keys may lie unused, but a test whose faults never came would pass for nothing. */
    private void refuseIdleFault(Entry entry, LoadedProvider provider) {
        boolean software = provider.isSoftware() || core.backend() == Backend.EMULATED;
        if (Keys.isFaultKey(entry.key()) && !(software && provider.takes(entry))) {
            throw Problems
                    .of(("%s (from %s) would have no effect on provider %s: it is for the software adapter. Remove"
                            + " it, or set verbatim.provider=sim or verbatim.backend=emulated.")
                            .formatted(entry.key(), entry.origin(), provider.name()));
        }
    }

    private boolean namesAnother(Entry entry, LoadedProvider provider) {
        return !provider.takes(entry) && loaded.stream().anyMatch(other -> other.options().stream()
                .anyMatch(option -> !option.isShared()
                        && Keys.same(Keys.PREFIX + entry.key(), option.key(other.name()))));
    }

    private void requireKnownProvider(Entry entry) {
        List<String> names = loaded.stream().map(LoadedProvider::name).sorted().toList();
        if (names.stream().anyMatch(name -> Keys.same(name, entry.value()))) {
            return;
        }
        for (ProviderInfo info : broken) {
            if (Keys.same(info.name(), entry.value())) {
                return;
            }
        }
        throw new VerbsException(Reason.CONFIGURATION,
                ("Unknown provider '%s' (from %s). Valid providers: %s. Any other "
                        + "needs its jar on the class path or module path.%s").formatted(entry.value(), entry.origin(),
                                names.isEmpty() ? "none" : String.join(", ", names), brokenNote()));
    }

    /** Throws for an unknown key, unless it may well be someone else's. */
    private boolean isKnownKey(Entry entry) {
        if (isCoreKey(entry) || loaded.stream().anyMatch(provider -> provider.takes(entry))) {
            return true;
        }
        List<String> keys = Stream.concat(CoreOptions.ALL.stream().map(option -> option.key("")),
                loaded.stream().flatMap(LoadedProvider::keys).sorted()).distinct().toList();
        boolean inEnvironment = entry.origin().startsWith(Sources.ENVIRONMENT);
        if (inEnvironment && SERVICE_VARIABLE.matcher(entry.key() + "=" + entry.value()).matches()) {
            return false;
        }
        VerbsException unknown = Problems.unknownKey(entry, keys);
        boolean misspelt = Problems.nearest(entry.key(), keys).isPresent()
                || loaded.stream().anyMatch(provider -> Keys.isUnder(entry.key(), provider.name()));
        // Other programs share the environment, and a provider that could not be loaded did not say its keys.
        if (misspelt || (!inEnvironment && broken.isEmpty())) {
            throw unknown;
        }
        Warnings.once("Ignored: " + unknown.getMessage() + brokenNote());
        return false;
    }

    /** A bad value is reported today, not on the day that its provider is chosen. */
    private void checkOwnOptions(LoadedProvider provider) {
        if (core.get(CoreOptions.PROVIDER).filter(name -> Keys.same(name, provider.name())).isPresent()) {
            settings(provider);
        } else {
            Settings.of(
                    configuration.keeping(entry -> provider.takes(entry) && Keys.isUnder(entry.key(), provider.name())),
                    provider.name(), provider.options());
        }
    }

    private static boolean isCoreKey(Entry entry) {
        return CoreOptions.ALL.stream().anyMatch(option -> Keys.means(entry.key(), option.key(""), ""));
    }
}
