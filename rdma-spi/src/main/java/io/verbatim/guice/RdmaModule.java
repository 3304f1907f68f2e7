package io.verbatim.guice;

import com.google.inject.AbstractModule;
import com.google.inject.Provider;
import com.google.inject.Scopes;
import io.verbatim.Configuration;
import io.verbatim.Device;
import io.verbatim.ProviderRegistry;
import java.util.function.Supplier;

/**
 * Binds {@link Device} as a singleton, opened from the bound {@link Configuration} and {@link ProviderRegistry}. A test
 * overrides any of the three. Guice closes nothing: the application closes the device.
 *
 * {@snippet :
 * Guice.createInjector(Modules.override(new RdmaModule()).with(binder -> binder.bind(Configuration.class)
 *         .toInstance(Configuration.empty().with("backend", "emulated"))));
 * }
 */
public final class RdmaModule extends AbstractModule {
    private final Supplier<Configuration> configuration;

    /** Uses {@link Configuration#load()}, when the configuration is first needed. */
    public RdmaModule() {
        this.configuration = Configuration::load;
    }

    public RdmaModule(Configuration configuration) {
        this.configuration = () -> configuration;
    }

    // No @Provides methods: on the module path they would need this package opened to Guice.
    @Override
    protected void configure() {
        Provider<Configuration> boundConfiguration = getProvider(Configuration.class);
        Provider<ProviderRegistry> boundRegistry = getProvider(ProviderRegistry.class);
        bindSingleton(Configuration.class, configuration::get);
        bindSingleton(ProviderRegistry.class, ProviderRegistry::discover);
        bindSingleton(Device.class, () -> boundRegistry.get().open(boundConfiguration.get()));
    }

    private <T> void bindSingleton(Class<T> type, Provider<T> provider) {
        bind(type).toProvider(provider).in(Scopes.SINGLETON);
    }
}
