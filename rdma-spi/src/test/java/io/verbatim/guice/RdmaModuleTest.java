package io.verbatim.guice;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.inject.Guice;
import com.google.inject.Injector;
import com.google.inject.Module;
import com.google.inject.Stage;
import com.google.inject.util.Modules;
import io.verbatim.Configuration;
import io.verbatim.Device;
import io.verbatim.DeviceInfo;
import io.verbatim.ProviderRegistry;
import io.verbatim.VerbsException;
import io.verbatim.fixture.ListedProvider;
import io.verbatim.spi.Provider.Kind;
import org.junit.jupiter.api.Test;

class RdmaModuleTest {
    private final ProviderRegistry registry = ProviderRegistry.of(new ListedProvider("acme", Kind.ADAPTER, 0,
            DeviceInfo.of("acme", "acme0"), DeviceInfo.of("acme", "acme1")));
    private final Module providers = binder -> binder.bind(ProviderRegistry.class).toInstance(registry);
    private final Configuration second = Configuration.empty().with("device", "acme1");

    @Test
    void injectsTheConfiguredDeviceOnce() {
        Injector injector = Guice.createInjector(Modules.override(new RdmaModule(second)).with(providers));

        try (Device device = injector.getInstance(Device.class)) {
            assertThat(device.info().name()).isEqualTo("acme1");
            assertThat(injector.getInstance(Device.class)).isSameAs(device);
        }
    }

    @Test
    void aTestOverridesTheConfiguration() {
        Injector injector = Guice.createInjector(Modules.override(new RdmaModule()).with(providers,
                binder -> binder.bind(Configuration.class).toInstance(second)));

        try (Device device = injector.getInstance(Device.class)) {
            assertThat(device.info().name()).isEqualTo("acme1");
        }
    }

    @Test
    void anOverriddenDeviceMeansThatTheConfiguredOneIsNeverOpened() {
        try (Device own = registry.open(second)) {
            Injector injector = Guice.createInjector(Stage.PRODUCTION,
                    Modules.override(new RdmaModule(Configuration.empty().with("provider", "absent")))
                            .with(binder -> binder.bind(Device.class).toInstance(own)));

            assertThat(injector.getInstance(Device.class)).isSameAs(own);
        }
    }

    @Test
    void aWrongConfigurationReachesTheCaller() {
        Injector injector = Guice.createInjector(new RdmaModule(Configuration.empty().with("provider", "absent")));

        assertThatThrownBy(() -> injector.getInstance(Device.class)).hasCauseInstanceOf(VerbsException.class)
                .hasMessageContaining("Unknown provider 'absent'");
    }
}
