package io.verbatim;

import io.verbatim.DeviceChooser.Choice;
import io.verbatim.spi.Provider;
import io.verbatim.spi.Settings;
import java.net.InetAddress;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A set of providers, and the choice among them. {@link Rdma} covers the usual case; this class is for another class
 * loader, and for providers that a test made. Immutable.
 *
 * <p>A provider that throws when it is created or probed is listed with the reason, and the others work. Two with one
 * name are an error. Methods that take a configuration throw {@code CONFIGURATION} for an unknown provider, key or
 * value.
 */
public final class ProviderRegistry {
    private final List<LoadedProvider> loaded;
    private final List<ProviderInfo> broken;

    private ProviderRegistry(Discovery discovery) {
        this.loaded = discovery.loaded();
        this.broken = discovery.broken();
    }

    /** New instances of the providers that the thread's context class loader sees. */
    public static ProviderRegistry discover() {
        return discover(Configuration.applicationLoader());
    }

    /** New instances of the providers that the loader and its parents see. */
    public static ProviderRegistry discover(ClassLoader loader) {
        return new ProviderRegistry(Discovery.through(Objects.requireNonNull(loader)));
    }

    /** These providers and no others. */
    public static ProviderRegistry of(Provider... providers) {
        return new ProviderRegistry(Discovery.of(List.of(providers)));
    }

    /**
     * Opens the device that {@code verbatim.device} names, or the first active one. Without {@code verbatim.provider},
     * it takes the active adapter of highest priority, or else the software provider, which it says in one warning.
     *
     * @throws VerbsException {@code UNAVAILABLE} if there is no such device. A device that fails to open is never
     *     replaced by another.
     */
    public Device open(Configuration configuration) {
        return openFor(configuration, null);
    }

    /**
     * Like {@link #open(Configuration)}, but takes the device that routes to the peer unless one is named.
     *
     * @throws VerbsException {@code UNREACHABLE} if adapters are active and none routes to the peer
     */
    public Device open(Configuration configuration, InetAddress peer) {
        return openFor(configuration, Objects.requireNonNull(peer));
    }

    /** The devices of the configured provider, or of every available one if none is named; inactive ones too. */
    public List<DeviceInfo> devices(Configuration configuration) {
        ConfiguredProviders providers = configure(configuration);
        DeviceChooser chooser = new DeviceChooser(providers);
        return providers.named().map(chooser::devicesOf)
                .orElseGet(() -> loaded.stream().flatMap(provider -> chooser.probe(provider).stream()).toList())
                .stream().map(Choice::device).toList();
    }

    /** Every provider in the order of their names, whichever is configured, each probed on the configured backend. */
    public List<ProviderInfo> providers(Configuration configuration) {
        ConfiguredProviders providers = configure(configuration);
        return Stream.concat(loaded.stream().map(provider -> describe(providers, provider)), broken.stream())
                .sorted(Comparator.comparing(ProviderInfo::name)).toList();
    }

    /** What of a demand would fit. A named provider needs no device; else the one that would be opened is asked. */
    public Plan plan(Configuration configuration, Demand demand) {
        ConfiguredProviders providers = configure(configuration);
        LoadedProvider provider = providers.named()
                .orElseGet(() -> new DeviceChooser(providers).choose(null).provider());
        Settings settings = providers.settings(provider);
        provider.requireBackend(settings);
        return provider.contain(() -> provider.provider().plan(settings, demand));
    }

    /**
     * The findings of the configured provider, or of every one if none is named. A wrong configuration or a failing
     * provider is a finding here, not an exception.
     */
    public List<Finding> diagnose(Configuration configuration) {
        return Diagnosis.of(loaded, broken, configuration);
    }

    private Device openFor(Configuration configuration, @Nullable InetAddress peer) {
        ConfiguredProviders providers = configure(configuration);
        Choice choice = new DeviceChooser(providers).choose(peer);
        LoadedProvider provider = choice.provider();
        Settings settings = providers.settings(provider);
        try {
            return provider.contain(() -> Device.open(provider.provider(), choice.device(), settings));
        } catch (VerbsException e) {
            throw providers.unusable(provider.name(), e);
        }
    }

    private ConfiguredProviders configure(Configuration configuration) {
        return new ConfiguredProviders(loaded, broken, configuration);
    }

    private static ProviderInfo describe(ConfiguredProviders providers, LoadedProvider provider) {
        VerbsException failure = null;
        try {
            provider.devices(providers.probeSettings(provider));
        } catch (VerbsException e) {
            failure = e;
        }
        return new ProviderInfo(provider.name(), provider.description(), provider.options(),
                provider.hasEmulatedBackend(), failure);
    }
}
