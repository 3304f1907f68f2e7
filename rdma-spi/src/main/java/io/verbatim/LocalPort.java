package io.verbatim;

import io.verbatim.VerbsException.Reason;
import io.verbatim.spi.Backend;
import io.verbatim.spi.Provider;
import io.verbatim.spi.Settings;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Chooses the port and the GID that a device uses when the application names none. */
final class LocalPort {
    private static final String BRING_UP = "Bring its network interface up (ip link set NAME up) and check the cable;"
            + " on InfiniBand, check that a subnet manager runs.";
    private static final String END_FAULT = "The device is software, so look for an injected fault: call"
            + " FaultInjector.portUp(), or unset verbatim.fault.port-down.";

    private final Device device;
    private final Settings settings;
    private final boolean hasCable;

    LocalPort(Device device, Provider.Kind kind, Settings settings) {
        this.device = device;
        this.settings = settings;
        hasCable = kind == Provider.Kind.ADAPTER && settings.backend() == Backend.HARDWARE;
    }

    Port port() {
        List<Port> ports = device.ports();
        if (settings.portNumber().isPresent()) {
            int number = settings.portNumber().getAsInt();
            return ports.stream().filter(port -> port.number() == number).findFirst()
                    .orElseThrow(() -> new VerbsException(Reason.CONFIGURATION, "verbatim.port-number is " + number
                            + ", but " + device + " has " + ports + "."));
        }
        return ports.stream().filter(port -> port.state() == Port.State.ACTIVE).findFirst().orElse(ports.getFirst());
    }

    Port activePort() {
        Port port = port();
        if (port.state() != Port.State.ACTIVE) {
            throw new VerbsException(Reason.UNAVAILABLE, "Port " + port.number() + " of " + device + " is "
                    + port.state() + ", not ACTIVE. " + (hasCable ? BRING_UP : END_FAULT));
        }
        return port;
    }

    /** The configured GID, else the best one of the peer's address family, if that is known. */
    GidEntry gid(Port port, @Nullable Gid peer) {
        Stream<GidEntry> candidates = port.gids().stream();
        if (settings.gidIndex().isPresent()) {
            int index = settings.gidIndex().getAsInt();
            return candidates.filter(entry -> entry.index() == index).findFirst()
                    .orElseThrow(() -> new VerbsException(Reason.CONFIGURATION, "verbatim.gid-index is " + index
                            + ", but port " + port.number() + " of " + device + " has the GIDs " + port.gids() + "."));
        }
        Comparator<GidEntry> bestFirst = Comparator
                .comparing((GidEntry entry) -> peer != null && entry.gid().isIpv4() != peer.isIpv4())
                .thenComparing(entry -> entry.type() != GidEntry.Type.ROCE_V2)
                .thenComparing(entry -> isLinkLocal(entry.gid()) != (peer != null && isLinkLocal(peer)))
                .thenComparing(entry -> !entry.gid().isIpv4());
        return candidates.min(bestFirst).orElseThrow(() -> new VerbsException(Reason.UNAVAILABLE, "Port "
                + port.number() + " of " + device + " has no GID. Give its network interface an IP address."));
    }

    AddressVector pathTo(QueuePairAddress remote) {
        Port port = activePort();
        AddressVector path = AddressVector.fromPort(port.number()).withLid(remote.lid());
        boolean lidSuffices = port.lid() != 0 && remote.lid() != 0 && settings.gidIndex().isEmpty();
        return lidSuffices ? path : path.withGid(remote.gid(), gid(port, remote.gid()).index());
    }

    private static boolean isLinkLocal(Gid gid) {
        return gid.toAddress().isLinkLocalAddress();
    }
}
