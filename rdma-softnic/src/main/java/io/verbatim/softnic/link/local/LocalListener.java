package io.verbatim.softnic.link.local;

import io.verbatim.ResourcePool;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.internal.CmEvents;
import io.verbatim.spi.ListenerDriver;
import io.verbatim.spi.ListenerEvents;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** An address in the link's own space of ports, not the network's. {@link LocalConnection#LOCK} guards them all. */
final class LocalListener implements ListenerDriver {
    private static final int FIRST_EPHEMERAL_PORT = 32_768;
    private static final int EPHEMERAL_PORTS = 28_232;
    private static final Map<Integer, List<LocalListener>> BY_PORT = new HashMap<>();
    /** Starts at random, so that processes do not follow each other through the same ports. */
    private static int lastEphemeral = ThreadLocalRandom.current().nextInt(EPHEMERAL_PORTS);

    final LocalLink link;
    final ListenerEvents events;
    private final InetSocketAddress address;
    private final Runnable withdrawal;

    private LocalListener(LocalLink link, InetSocketAddress address, ListenerEvents events, Runnable withdrawal) {
        this.link = link;
        this.address = address;
        this.events = events;
        this.withdrawal = withdrawal;
    }

    static LocalListener open(LocalLink link, InetSocketAddress wanted, ListenerEvents events) {
        InetAddress host = requireThisHost(wanted, "listen on", Reason.INVALID_ARGUMENT);
        synchronized (LocalConnection.LOCK) {
            for (int tries = wanted.getPort() == 0 ? EPHEMERAL_PORTS : 1; tries > 0; tries--) {
                int port = wanted.getPort() == 0 ? ephemeralPort() : wanted.getPort();
                InetSocketAddress address = new InetSocketAddress(host, port);
                boolean taken = find(address) != null || (host.isAnyLocalAddress() && BY_PORT.containsKey(port));
                Runnable withdrawal = taken ? null : link.doorway.publish(link, address);
                if (withdrawal != null) {
                    LocalListener listener = new LocalListener(link, address, events, withdrawal);
                    BY_PORT.computeIfAbsent(port, _ -> new ArrayList<>()).add(listener);
                    return listener;
                }
            }
            throw new VerbsException(Reason.ADDRESS_IN_USE, "Cannot listen on " + CmEvents.describe(wanted)
                    + ": another listener, of this process or another, has that port. Close it, or ask for port 0.");
        }
    }

    static @Nullable LocalListener find(InetSocketAddress target) {
        return BY_PORT.getOrDefault(target.getPort(), List.of()).stream()
                .filter(each -> each.address.getAddress().isAnyLocalAddress() || each.address.equals(target))
                .findFirst().orElse(null);
    }

    /** Ports go round, so that a client of a closed listener does not reach a new one. */
    static int ephemeralPort() {
        for (int tried = 0; tried < EPHEMERAL_PORTS; tried++) {
            lastEphemeral = (lastEphemeral + 1) % EPHEMERAL_PORTS;
            if (!BY_PORT.containsKey(FIRST_EPHEMERAL_PORT + lastEphemeral)) {
                return FIRST_EPHEMERAL_PORT + lastEphemeral;
            }
        }
        throw ResourcePool.of("ephemeral ports of the local link", EPHEMERAL_PORTS, EPHEMERAL_PORTS, 0).exhausted();
    }

    static InetAddress requireThisHost(InetSocketAddress address, String action, Reason reason) {
        InetAddress host = address.getAddress();
        if (host == null || !isThisHost(host)) {
            throw new VerbsException(reason, "Cannot " + action + " " + CmEvents.describe(address)
                    + ": it is not an address of this host, and with verbatim.link=local the software adapter reaches"
                    + " only processes on this host. Use a loopback address, another link, or a real adapter.");
        }
        return host;
    }

    private static boolean isThisHost(InetAddress host) {
        try {
            return host.isLoopbackAddress() || host.isAnyLocalAddress()
                    || NetworkInterface.getByInetAddress(host) != null;
        } catch (SocketException unreadable) {
            throw new VerbsException(Reason.UNAVAILABLE,
                    "Cannot list this host's network interfaces. Use a loopback address.", unreadable);
        }
    }

    @Override
    public InetSocketAddress address() {
        return address;
    }

    @Override
    public void close() {
        synchronized (LocalConnection.LOCK) {
            BY_PORT.computeIfPresent(address.getPort(), (port, listeners) -> {
                if (listeners.remove(this)) {
                    withdrawal.run();
                }
                return listeners.isEmpty() ? null : listeners;
            });
        }
    }
}
