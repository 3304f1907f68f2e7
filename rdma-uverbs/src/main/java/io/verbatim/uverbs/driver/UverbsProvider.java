package io.verbatim.uverbs.driver;

import io.verbatim.DeviceInfo;
import io.verbatim.Finding;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.spi.Backend;
import io.verbatim.spi.DeviceDriver;
import io.verbatim.spi.DeviceEvents;
import io.verbatim.spi.Provider;
import io.verbatim.spi.Settings;
import io.verbatim.uverbs.DeviceMatch;
import io.verbatim.uverbs.Kernel;
import io.verbatim.uverbs.Uverbs;
import io.verbatim.uverbs.linux.LinuxKernel;
import java.net.InetAddress;
import java.util.List;
import java.util.Optional;

/**
 * The provider of a user-space driver. A vendor gives its name, its {@link #match()} table and its
 * {@link UverbsDevice}; it may add an {@link #emulatedKernel()}, {@link #options()} and a {@link #plan}.
 * {@code verbatim.backend} chooses the kernel, and one is never used in place of the other.
 */
public abstract class UverbsProvider implements Provider {
    protected UverbsProvider() {
    }

    /** The devices and ABI versions that the driver knows. */
    protected abstract DeviceMatch match();

    /** Sets the driver up on an open device. If it throws, all that it took from {@code creation} is released. */
    protected abstract UverbsDevice newDevice(DeviceCreation creation);

    /** The kernel for {@code verbatim.backend=emulated}. Making one should do no work, for it is asked for often. */
    protected Optional<Kernel> emulatedKernel() {
        return Optional.empty();
    }

    @Override
    public final boolean hasEmulatedBackend() {
        return emulatedKernel().isPresent();
    }

    @Override
    public final List<DeviceInfo> devices(Settings settings) {
        Kernel kernel = kernel(settings);
        try {
            return kernel.devices(settings);
        } catch (VerbsException none) {
            if (settings.backend() == Backend.HARDWARE && hasEmulatedBackend()) {
                throw new VerbsException(none.reason(), none.getMessage()
                        + " To run the driver against a device model, set verbatim.backend=emulated"
                        + " (--backend emulated).", none.getCause());
            }
            throw none;
        }
    }

    @Override
    public final Optional<DeviceInfo> route(Settings settings, InetAddress peer) {
        return kernel(settings).route(settings, peer).or(() -> Provider.super.route(settings, peer));
    }

    @Override
    public final DeviceDriver open(DeviceInfo device, Settings settings, DeviceEvents events) {
        return open(kernel(settings).open(device, settings), settings, events);
    }

    /** Runs the driver on any kernel, such as a test's stand-in. It takes {@code uverbs} over, even if it fails. */
    public final DeviceDriver open(Uverbs uverbs, Settings settings, DeviceEvents events) {
        DeviceCreation creation = new DeviceCreation(uverbs, settings, events);
        return creation.resources().build(() -> {
            if (!match().knowsAbi(uverbs.identity())) {
                throw match().unknownAbi(uverbs.identity());
            }
            return newDevice(creation);
        });
    }

    @Override
    public List<Finding> diagnose(Settings settings) {
        return kernel(settings).diagnose(settings);
    }

    /** The kernel of the configured backend, which a test may also drive without this driver. */
    public final Kernel kernel(Settings settings) {
        return switch (settings.backend()) {
            case HARDWARE -> new LinuxKernel(name(), match());
            case EMULATED -> emulatedKernel().orElseThrow(() -> new VerbsException(Reason.UNAVAILABLE, "Provider "
                    + name() + " has no device model. Set verbatim.backend=hardware, or use verbatim.provider=sim."));
        };
    }
}
