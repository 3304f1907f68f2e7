package io.verbatim.mlx4;

import io.verbatim.Device;
import io.verbatim.DeviceInfo;
import io.verbatim.ProviderRegistry;
import io.verbatim.spi.Option;
import io.verbatim.spi.Settings;
import io.verbatim.uverbs.DeviceMatch;
import io.verbatim.uverbs.Emulation;
import io.verbatim.uverbs.driver.DeviceCreation;
import io.verbatim.uverbs.driver.UverbsDevice;
import io.verbatim.uverbs.driver.UverbsProvider;
import io.verbatim.uverbs.kernel.ModelKernel;
import io.verbatim.uverbs.kernel.Uverbs;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiFunction;

/** The driver on an emulated kernel whose answers a test sees and may change. */
final class SpiedProvider extends UverbsProvider {
    private final Mlx4Provider real = new Mlx4Provider();
    private final BiFunction<String, Object, Object> spy;

    /** @param spy gets the name and the result of each {@link Uverbs} method that has one, and returns the result */
    SpiedProvider(BiFunction<String, Object, Object> spy) {
        this.spy = spy;
    }

    Device openDevice(String... options) {
        return ProviderRegistry.of(this).open(Emulated.configuration(options));
    }

    @Override
    public String name() {
        return real.name();
    }

    @Override
    public String description() {
        return real.description();
    }

    @Override
    public int spiVersion() {
        return SPI_VERSION;
    }

    @Override
    protected List<Option<?>> driverOptions() {
        return real.driverOptions();
    }

    @Override
    protected DeviceMatch match() {
        return real.match();
    }

    @Override
    protected UverbsDevice newDevice(DeviceCreation creation) {
        return real.newDevice(creation);
    }

    @Override
    protected Optional<Emulation> emulation() {
        ModelKernel kernel = (ModelKernel) real.emulation().orElseThrow();
        return Optional.of(new ModelKernel() {
            @Override
            public List<Option<?>> options() {
                return kernel.options();
            }

            @Override
            public List<DeviceInfo> devices(Settings settings) {
                return kernel.devices(settings);
            }

            @Override
            public Uverbs open(DeviceInfo device, Settings settings) {
                return spied(kernel.open(device, settings));
            }
        });
    }

    private Uverbs spied(Uverbs uverbs) {
        return (Uverbs) Proxy.newProxyInstance(Uverbs.class.getClassLoader(), new Class<?>[]{Uverbs.class},
                (_, method, arguments) -> {
                    try {
                        Object result = method.invoke(uverbs, arguments);
                        return result == null ? null : spy.apply(method.getName(), result);
                    } catch (InvocationTargetException thrown) {
                        throw Objects.requireNonNull(thrown.getCause());
                    }
                });
    }
}
