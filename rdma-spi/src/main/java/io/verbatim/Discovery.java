package io.verbatim;

import io.verbatim.config.Problems;
import io.verbatim.spi.Provider;
import java.security.CodeSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.Spliterator;
import java.util.TreeMap;
import java.util.function.Supplier;

/** Creates providers, and keeps the reason for each that cannot be created. */
final class Discovery {
    /** ServiceLoader does not promise to get past an error, and does not when a loader cannot list its resources. */
    private static final int MAX_LOOKUP_FAILURES = 64;
    private static final String UNNAMED = "(unnamed)";

    private final Map<String, Class<?>> classes = new TreeMap<>();
    private final List<LoadedProvider> loaded = new ArrayList<>();
    private final Map<String, ProviderInfo> broken = new TreeMap<>();

    private Discovery() {
    }

    static Discovery of(Collection<? extends Provider> providers) {
        Discovery discovery = new Discovery();
        providers.forEach(provider -> discovery.add(provider.getClass(), () -> provider));
        return discovery;
    }

    static Discovery through(ClassLoader loader) {
        Discovery discovery = new Discovery();
        Spliterator<ServiceLoader.Provider<Provider>> services =
                ServiceLoader.load(Provider.class, loader).stream().spliterator();
        int failures = 0;
        boolean more = true;
        while (more && failures < MAX_LOOKUP_FAILURES) {
            try {
                more = services.tryAdvance(service -> discovery.add(service.type(), service));
            } catch (ServiceConfigurationError | LinkageError e) {
                discovery.addBroken(UNNAMED, e);
                failures++;
            }
        }
        return discovery;
    }

    /** Best first. */
    List<LoadedProvider> loaded() {
        return loaded.stream().sorted(Comparator.comparing(LoadedProvider::isSoftware)
                .thenComparing(Comparator.comparingInt(LoadedProvider::priority).reversed())
                .thenComparing(LoadedProvider::name)).toList();
    }

    List<ProviderInfo> broken() {
        return List.copyOf(broken.values());
    }

    private void add(Class<?> type, Supplier<Provider> factory) {
        Provider provider;
        try {
            provider = factory.get();
        } catch (ServiceConfigurationError | LinkageError e) {
            addBroken(type.getName(), e);
            return;
        }
        String name = nameOf(provider);
        Class<?> rival = classes.put(name, provider.getClass());
        if (rival != null) {
            throw Problems.of("Two providers are named '%s': %s and %s. Remove one from the class path or module path."
                    .formatted(name, locate(rival), locate(provider.getClass())));
        }
        try {
            loaded.add(LoadedProvider.of(provider));
        } catch (Throwable thrown) {
            addBroken(name, thrown);
        }
    }

    private void addBroken(String name, Throwable thrown) {
        ProviderInfo info = new ProviderInfo(name, "Could not be loaded", List.of(), false,
                LoadedProvider.failure(thrown));
        broken.put(info.toString(), info);
    }

    private static String nameOf(Provider provider) {
        try {
            return provider.name().strip();
        } catch (Throwable reportedWhenLoaded) {
            return provider.getClass().getName();
        }
    }

    private static String locate(Class<?> type) {
        CodeSource source = type.getProtectionDomain().getCodeSource();
        return type.getName() + (source == null ? "" : " in " + source.getLocation());
    }
}
