package io.verbatim;

import io.verbatim.VerbsException.Reason;
import io.verbatim.config.CoreOptions;
import io.verbatim.config.Problems;
import io.verbatim.config.Warnings;
import io.verbatim.spi.Backend;
import io.verbatim.spi.Settings;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Picks the provider and the device that a configuration asks for, or the best where it is silent. Used once. */
final class DeviceChooser {
    record Choice(LoadedProvider provider, DeviceInfo device) {
    }

    private final ConfiguredProviders providers;
    /** Why each provider that was tried gave nothing. */
    private final List<String> passedOver = new ArrayList<>();

    DeviceChooser(ConfiguredProviders providers) {
        this.providers = providers;
    }

    Choice choose(@Nullable InetAddress peer) {
        Optional<LoadedProvider> named = providers.named();
        List<Choice> candidates = named.isPresent() ? devicesOf(named.get()) : devicesOfUnnamed();
        Optional<String> deviceName = providers.core().device();
        Choice choice;
        if (deviceName.isPresent()) {
            choice = byName(candidates, deviceName.get());
        } else {
            List<Choice> active = active(candidates);
            choice = peer == null ? active.getFirst() : routing(active, peer);
        }
        if (named.isEmpty() && choice.provider().isSoftware()) {
            Warnings.once(("No provider is configured, so Verbatim uses the software provider %s and no RDMA adapter. "
                    + "Set verbatim.provider=%1$s if this is meant; Rdma.providers() or 'verbatim providers' says why "
                    + "no adapter was chosen.%s").formatted(choice.provider().name(), providers.brokenNote()));
        }
        return choice;
    }

    List<Choice> devicesOf(LoadedProvider provider) {
        Settings settings = providers.settings(provider);
        try {
            return provider.devices(settings).stream().map(device -> new Choice(provider, device)).toList();
        } catch (VerbsException e) {
            throw providers.unusable(provider.name(), e);
        }
    }

    /** No devices if the provider is unavailable. */
    List<Choice> probe(LoadedProvider provider) {
        Settings settings = providers.probeSettings(provider);
        try {
            List<DeviceInfo> devices = provider.devices(settings);
            if (devices.stream().noneMatch(DeviceInfo::isActive)) {
                passedOver.add(provider.name() + ": No device has an active port.");
            }
            return devices.stream().map(device -> new Choice(provider, device)).toList();
        } catch (VerbsException e) {
            passedOver.add(provider.name() + ": " + LoadedProvider.sentence(String.valueOf(e.getMessage())));
            return List.of();
        }
    }

    /** Software counts only if no adapter is active, or if a device is named. Nobody gets a model by chance. */
    private List<Choice> devicesOfUnnamed() {
        Settings core = providers.core();
        List<Choice> found = new ArrayList<>();
        for (LoadedProvider provider : providers.loaded()) {
            boolean wanted = provider.isSoftware()
                    ? core.device().isPresent() || found.stream().noneMatch(choice -> choice.device().isActive())
                    : core.backend() == Backend.HARDWARE;
            if (wanted) {
                found.addAll(probe(provider));
            }
        }
        if (providers.loaded().isEmpty()) {
            throw new VerbsException(Reason.UNAVAILABLE, "Found no provider. Put one on the class path or module path, "
                    + "such as io.verbatim:provider-sim, which needs no hardware." + reasons());
        }
        if (found.isEmpty()) {
            throw new VerbsException(Reason.UNAVAILABLE, "Found no RDMA device. Name a provider in verbatim.provider, "
                    + "and put its jar on the class path or module path." + reasons());
        }
        return found;
    }

    private Choice byName(List<Choice> candidates, String name) {
        return candidates.stream().filter(choice -> choice.device().name().equals(name)).findFirst()
                .or(() -> candidates.stream().filter(choice -> choice.device().name().equalsIgnoreCase(name))
                        .findFirst())
                .orElseThrow(() -> Problems.of("Unknown device '%s' (from %s). Valid devices: %s.%s".formatted(name,
                        providers.core().origin(CoreOptions.DEVICE).orElseThrow(), names(candidates), reasons())));
    }

    private static List<Choice> active(List<Choice> candidates) {
        List<Choice> active = candidates.stream().filter(choice -> choice.device().isActive()).toList();
        if (active.isEmpty()) {
            throw new VerbsException(Reason.UNAVAILABLE, ("No port is active on %s. Check the cable and bring the link "
                    + "up, or set verbatim.device to open a device as it is.").formatted(names(candidates)));
        }
        return active;
    }

    private Choice routing(List<Choice> active, InetAddress peer) {
        for (LoadedProvider provider : active.stream().map(Choice::provider).distinct().toList()) {
            Settings settings = providers.probeSettings(provider);
            try {
                Optional<DeviceInfo> device = provider.contain(() -> provider.provider().route(settings, peer));
                if (device.filter(DeviceInfo::isActive).isPresent()) {
                    return new Choice(provider, device.get());
                }
            } catch (VerbsException e) {
                passedOver.add(provider.name() + ": " + LoadedProvider.sentence(String.valueOf(e.getMessage())));
            }
        }
        // A software or emulated device need not have an address: connecting will say whether it reaches the peer.
        Choice first = active.getFirst();
        if (first.provider().isSoftware() || providers.core().backend() == Backend.EMULATED) {
            return first;
        }
        throw new VerbsException(Reason.UNREACHABLE, ("No route to %s leads through an active RDMA device: %s. Use the "
                + "peer's address on the RDMA network, or set verbatim.device.%s")
                .formatted(peer.getHostAddress(), names(active), reasons()));
    }

    private String reasons() {
        return (passedOver.isEmpty() ? "" : " Passed over: " + String.join(" ", passedOver)) + providers.brokenNote();
    }

    private static String names(List<Choice> choices) {
        return String.join(", ", choices.stream().map(choice -> choice.device().name()).distinct().toList());
    }
}
