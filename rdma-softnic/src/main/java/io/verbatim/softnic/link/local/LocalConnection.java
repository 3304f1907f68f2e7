package io.verbatim.softnic.link.local;

import io.verbatim.ConnectionOptions;
import io.verbatim.Transport;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.internal.CmEvents;
import io.verbatim.softnic.adapter.ManagedQueuePair;
import io.verbatim.softnic.adapter.ManagedQueuePair.Agreement;
import io.verbatim.spi.ConnectionDriver;
import io.verbatim.spi.ConnectionEvents;
import io.verbatim.spi.QueuePairDriver;
import io.verbatim.spi.RequestDriver;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** One end of a managed connection within the JVM. Whichever end acts moves both queue pairs and tells both sides. */
final class LocalConnection implements ConnectionDriver {
    /** Guards every listener and connection of the JVM. Taken before any lock of a driver or an adapter. */
    static final Object LOCK = new Object();
    static final String NOBODY_LISTENS = "nothing listens there among this user's processes on verbatim.link=local."
            + " Check the port, and start the listener first";
    static final String BACKLOG_FULL = "the listener's backlog is full, or it is closing. Try again, or raise the"
            + " backlog";

    private final LocalLink link;
    private final ManagedQueuePair queuePair;
    private final InetSocketAddress address;
    private final InetSocketAddress peerAddress;
    private final ConnectionOptions options;
    private final ConnectionEvents events;
    private final Offer offer;
    private @Nullable LocalConnection peer;
    private boolean ended;

    private LocalConnection(LocalLink link, QueuePairDriver queuePair, InetSocketAddress address,
            InetSocketAddress peerAddress, ConnectionOptions options, ConnectionEvents events) {
        this.link = link;
        this.queuePair = new ManagedQueuePair(link.adapter, queuePair);
        this.address = address;
        this.peerAddress = peerAddress;
        this.options = options;
        this.events = events;
        offer = Offer.of(this.queuePair, options);
    }

    /** Connects within the JVM, or else to the process that listens there. */
    static ConnectionDriver connect(LocalLink link, QueuePairDriver queuePair, InetSocketAddress peer,
            ConnectionOptions options, ConnectionEvents events) {
        InetAddress named = LocalListener.requireThisHost(peer, "connect to", Reason.UNREACHABLE);
        InetAddress host = named.isAnyLocalAddress() ? InetAddress.getLoopbackAddress() : named;
        InetSocketAddress target = new InetSocketAddress(host, peer.getPort());
        synchronized (LOCK) {
            InetSocketAddress address = new InetSocketAddress(host, LocalListener.ephemeralPort());
            LocalListener listener = LocalListener.find(target);
            if (listener != null && link.isNeighbour(listener.link)) {
                LocalConnection connection = new LocalConnection(link, queuePair, address, target, options, events);
                boolean cut = link.isCutFrom(listener.link.identity.lid())
                        || listener.link.isCutFrom(link.identity.lid());
                if (!cut && !listener.events.requested(new Request(connection, listener.link))) {
                    connection.refuse(BACKLOG_FULL);
                }
                return connection;
            }
            Route route = link.doorway.routeToListener(link, target);
            if (route != null) {
                // Across a cut nothing answers, and the application's timeout ends the attempt.
                return link.isCutFrom(route.lid)
                        ? new LocalConnection(link, queuePair, address, target, options, events)
                        : route.calls.connect(queuePair, address, target, options, events);
            }
            LocalConnection refused = new LocalConnection(link, queuePair, address, target, options, events);
            String obstacle = link.doorway.obstacle();
            refused.refuse(obstacle == null
                    ? NOBODY_LISTENS
                    : "nothing in this JVM listens there, and verbatim.link=local reaches no other, as " + obstacle);
            return refused;
        }
    }

    static VerbsException refusal(InetSocketAddress peer, String why) {
        return new VerbsException(Reason.REJECTED,
                "Cannot connect to " + CmEvents.describe(peer) + ": " + (why.endsWith(".") ? why : why + "."));
    }

    static VerbsException givenUpBy(InetSocketAddress caller) {
        return new VerbsException(Reason.REJECTED, "Cannot accept the connection from " + CmEvents.describe(caller)
                + ": the peer has given it up. Accept sooner.");
    }

    static VerbsException endedHere(InetSocketAddress peer) {
        return new VerbsException(Reason.DISCONNECTED,
                "The connection with " + CmEvents.describe(peer) + " was ended by this side.");
    }

    /** The wish of {@code caller}, as the listener on {@code link} sees it. */
    private record Request(LocalConnection caller, LocalLink link) implements RequestDriver {
        @Override
        public InetSocketAddress peer() {
            return caller.address;
        }

        @Override
        public byte[] privateData() {
            return caller.options.privateData();
        }

        @Override
        public ConnectionDriver accept(QueuePairDriver queuePair, ConnectionOptions options, ConnectionEvents events) {
            LocalConnection callee = new LocalConnection(link, queuePair, caller.peerAddress, caller.address, options,
                    events);
            synchronized (LOCK) {
                if (caller.ended) {
                    callee.end(givenUpBy(caller.address));
                } else {
                    establish(caller, callee);
                }
            }
            return callee;
        }

        @Override
        public void reject(byte[] privateData) {
            synchronized (LOCK) {
                if (caller.stop()) {
                    caller.events.rejected(privateData);
                }
            }
        }
    }

    private static void establish(LocalConnection caller, LocalConnection callee) {
        caller.peer = callee;
        callee.peer = caller;
        Agreement callers = caller.agreeWith(callee);
        Agreement callees = callee.agreeWith(caller);
        try {
            callee.queuePair.startReceiving(callees, callee.options);
            caller.queuePair.startReceiving(callers, caller.options);
            callee.queuePair.startSending(callees, callee.options);
            caller.queuePair.startSending(callers, caller.options);
        } catch (VerbsException refused) {
            caller.refuse("a queue pair could not be brought up. " + refused.getMessage());
            callee.end(refused);
            return;
        }
        callee.announce(new byte[0]);
        caller.announce(callee.options.privateData());
    }

    private Agreement agreeWith(LocalConnection other) {
        return offer.agree(link.identity, other.link.identity, other.offer);
    }

    private void announce(byte[] privateData) {
        if (isIwarp()) {
            // There the queue pair is the TCP connection, so its failure ends that.
            queuePair.queuePair().whenFailed(this::disconnect);
        }
        events.established(privateData);
    }

    private boolean isIwarp() {
        return link.adapter.transport() == Transport.IWARP;
    }

    @Override
    public InetSocketAddress localAddress() {
        return address;
    }

    @Override
    public void disconnect() {
        synchronized (LOCK) {
            end(endedHere(peerAddress));
            if (peer != null) {
                peer.end(CmEvents.cause(CmEvents.DISCONNECTED, 0, peer.peerAddress));
                peer.peer = null;
                peer = null;
            }
        }
    }

    @Override
    public void close() {
        disconnect();
    }

    private void refuse(String why) {
        end(refusal(peerAddress, why));
    }

    private void end(VerbsException cause) {
        if (stop()) {
            events.ended(cause);
        }
    }

    /** Fails the queue pair, and returns whether this is the first end. */
    private boolean stop() {
        if (ended) {
            return false;
        }
        ended = true;
        queuePair.queuePair().whenFailed(null);
        queuePair.fail();
        return true;
    }
}
