package io.verbatim.softnic.link.iwarp;

import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.internal.CmEvents;
import io.verbatim.softnic.adapter.Scheduler;
import io.verbatim.spi.ListenerDriver;
import io.verbatim.spi.ListenerEvents;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A listening TCP socket. While too many of its connections have not sent their MPA request, it accepts no more, and
 * the others wait in the system's own bounded queue. Its monitor is taken after a request's.
 */
final class IwarpListener implements ListenerDriver {
    private static final Logger LOG = LoggerFactory.getLogger(IwarpListener.class);
    /** The system may grant less; on Linux, {@code net.core.somaxconn}. */
    private static final int SYSTEM_BACKLOG = 4096;
    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofMillis(100);

    /** How many connections may be waiting for their MPA request, and for how long each. */
    record HalfOpenLimits(int count, Duration patience) {
        static final HalfOpenLimits DEFAULT = new HalfOpenLimits(256, Duration.ofSeconds(10));
    }

    final ListenerEvents events;
    private final IwarpLink link;
    private final HalfOpenLimits limits;
    private final ServerSocketChannel socket;
    private final InetSocketAddress address;
    private final SelectionKey key;
    private final Scheduler.Timer retry;
    private final Set<IncomingRequest> halfOpen = new HashSet<>();
    private boolean warned;

    private IwarpListener(IwarpLink link, ServerSocketChannel socket, HalfOpenLimits limits, ListenerEvents events)
            throws IOException {
        this.link = link;
        this.socket = socket;
        this.limits = limits;
        this.events = events;
        address = (InetSocketAddress) socket.getLocalAddress();
        key = link.reactor.register(socket);
        retry = link.adapter.scheduler().newTimer(this::watch);
    }

    static IwarpListener open(IwarpLink link, int port, HalfOpenLimits limits, ListenerEvents events) {
        InetSocketAddress address = new InetSocketAddress(link.address, port);
        try {
            ServerSocketChannel socket = ServerSocketChannel.open(link.family());
            try {
                // Except on Windows the JDK sets SO_REUSEADDR, so a restart need not wait for old connections to expire.
                IwarpListener listener = new IwarpListener(link, socket.bind(address, SYSTEM_BACKLOG), limits, events);
                listener.key.attach((Runnable) listener::acceptOne);
                listener.watch();
                return listener;
            } catch (IOException refused) {
                socket.close();
                throw refused;
            }
        } catch (IOException refused) {
            throw explain(address, refused);
        }
    }

    private static VerbsException explain(InetSocketAddress address, IOException refused) {
        String cause = "Cannot listen on " + CmEvents.describe(address) + ": " + refused.getMessage() + ". ";
        if (!(refused instanceof BindException)) {
            return new VerbsException(Reason.EXHAUSTED, cause + IwarpLink.DESCRIPTORS_REMEDY, refused);
        }
        // The JDK has one exception for both.
        return cause.contains("denied")
                ? new VerbsException(Reason.PERMISSION_DENIED, cause + "Choose a port above 1023.", refused)
                : new VerbsException(Reason.ADDRESS_IN_USE,
                        cause + "iWARP shares TCP's ports. Close what has this one, or ask for port 0.", refused);
    }

    private void acceptOne() {
        IncomingRequest request = admit();
        if (request != null) {
            request.begin(limits.patience);
        }
    }

    private synchronized @Nullable IncomingRequest admit() {
        try {
            SocketChannel accepted = socket.isOpen() && halfOpen.size() < limits.count ? socket.accept() : null;
            if (accepted == null) {
                return null;
            }
            IncomingRequest request = new IncomingRequest(link, this, Wire.accepted(link, accepted));
            halfOpen.add(request);
            watch();
            return request;
        } catch (IOException failure) {
            if (!warned) {
                warned = true;
                LOG.warn("Cannot accept on {}: {}. {}", address, failure.getMessage(), IwarpLink.DESCRIPTORS_REMEDY);
            }
            link.reactor.watch(key, 0); // The socket stays ready, and would keep the thread spinning.
            retry.runWithin(PAUSE_AFTER_FAILURE.toNanos());
            return null;
        }
    }

    /** The request is no longer half open. */
    synchronized void settled(IncomingRequest request) {
        if (halfOpen.remove(request)) {
            watch();
        }
    }

    private synchronized void watch() {
        link.reactor.watch(key, halfOpen.size() < limits.count ? SelectionKey.OP_ACCEPT : 0);
    }

    @Override
    public InetSocketAddress address() {
        return address;
    }

    @Override
    public void close() {
        List<IncomingRequest> unfinished;
        synchronized (this) {
            try {
                socket.close();
            } catch (IOException failure) {
                LOG.warn("Cannot close the socket at {}", address, failure);
            }
            unfinished = List.copyOf(halfOpen);
        }
        retry.cancel();
        unfinished.forEach(IncomingRequest::dropIfHalfOpen);
        link.reactor.awaitRelease();
    }
}
