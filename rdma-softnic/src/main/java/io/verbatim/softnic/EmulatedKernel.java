package io.verbatim.softnic;

import io.verbatim.DeviceInfo;
import io.verbatim.softnic.kernel.KernelDevice;
import io.verbatim.softnic.link.Adapters;
import io.verbatim.softnic.model.DeviceModel;
import io.verbatim.spi.Option;
import io.verbatim.spi.Settings;
import io.verbatim.uverbs.DeviceIdentity;
import io.verbatim.uverbs.Kernel;
import io.verbatim.uverbs.Uverbs;
import java.net.InetAddress;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * A kernel with one device: a vendor's model in front of the software adapter. Contexts that are open at the same time
 * with the same settings share the device; it ends with the last of them.
 *
 * {@snippet :
 * protected Optional<Kernel> emulatedKernel() {
 *     return Optional.of(new EmulatedKernel(AcmeModel::new));
 * }
 * }
 */
public final class EmulatedKernel implements Kernel {
    /** The options that the provider must list beside its own. */
    public static final List<Option<?>> OPTIONS = Stream
            .concat(Adapters.OPTIONS.stream(), Stream.of(KernelDevice.MODEL_THREAD)).toList();

    private final Function<Settings, DeviceModel> models;

    public EmulatedKernel(Function<Settings, DeviceModel> models) {
        this.models = models;
    }

    /** Whether the configured link is an IP network. A model that has both link layers then defaults to Ethernet. */
    public static boolean needsEthernet(Settings settings) {
        return Adapters.needsEthernet(settings);
    }

    @Override
    public List<DeviceInfo> devices(Settings settings) {
        DeviceIdentity identity = models.apply(settings).profile().identity();
        return List.of(Adapters.describe(identity.name(), settings).withDetail("backend", "emulated"));
    }

    /** There is one device, and its link says which peers it cannot reach. */
    @Override
    public Optional<DeviceInfo> route(Settings settings, InetAddress peer) {
        return Optional.of(devices(settings).getFirst());
    }

    /** The context has the extensions {@link EmulatedDevice}, {@link FaultInjector} and {@link Replay}. */
    @Override
    public Uverbs open(DeviceInfo device, Settings settings) {
        return KernelDevice.openContext(models.apply(settings), settings);
    }
}
