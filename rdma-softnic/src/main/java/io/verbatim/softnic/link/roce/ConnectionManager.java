package io.verbatim.softnic.link.roce;

import io.verbatim.ConnectionOptions;
import io.verbatim.Gid;
import io.verbatim.ResourcePool;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.internal.CmEvents;
import io.verbatim.softnic.adapter.ManagedQueuePair;
import io.verbatim.spi.ConnectionDriver;
import io.verbatim.spi.ConnectionEvents;
import io.verbatim.spi.ListenerDriver;
import io.verbatim.spi.ListenerEvents;
import io.verbatim.spi.QueuePairDriver;
import io.verbatim.spi.RequestDriver;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** A device's listeners and connections, and the way of each message to them. Its monitor guards them all. */
final class ConnectionManager {
    private static final int FIRST_EPHEMERAL_PORT = 32_768;
    private static final int EPHEMERAL_PORTS = 28_232;
    /** Bounds both the requests that are remembered and the closed connections that still repeat their goodbye. */
    private static final int MOST_REMEMBERED = 4096;

    final RoceLink link;
    private final Map<Integer, Listening> listeners = new HashMap<>();
    private final Map<Integer, RoceConnection> connections = new HashMap<>();
    /** The requests that wait for the application, at most a backlog for each listener, and those that it accepted. */
    private final Map<Caller, Incoming> incoming = new HashMap<>();
    /** Keeps a late copy of a request from counting as a new one, and repeats a rejection that was lost. */
    private final LinkedHashMap<Caller, Optional<Mad>> finished = new LinkedHashMap<>();
    private int lastEphemeral = RoceLink.RANDOM.nextInt(EPHEMERAL_PORTS);

    /** The far end's name for a connection. */
    record Caller(Gid gid, int id) {
    }

    ConnectionManager(RoceLink link) {
        this.link = link;
    }

    synchronized ListenerDriver listen(InetSocketAddress wanted, ListenerEvents events) {
        InetAddress own = link.wire.local.address();
        InetAddress host = wanted.getAddress();
        if (host == null || !(host.isAnyLocalAddress() || host.equals(own))) {
            throw new VerbsException(Reason.INVALID_ARGUMENT, "Cannot listen on " + CmEvents.describe(wanted)
                    + ": the device's only address is " + own.getHostAddress()
                    + ". Use that, or set verbatim.address.");
        }
        int port = wanted.getPort() == 0 ? ephemeralPort() : wanted.getPort();
        Listening listener = new Listening(new InetSocketAddress(own, port), events);
        if (listeners.putIfAbsent(port, listener) != null) {
            throw new VerbsException(Reason.ADDRESS_IN_USE, "Cannot listen on " + CmEvents.describe(listener.address)
                    + ": another listener of this device has that port. Close it, or ask for port 0.");
        }
        return listener;
    }

    synchronized ConnectionDriver connect(QueuePairDriver queuePair, InetSocketAddress wanted,
            ConnectionOptions options, ConnectionEvents events) {
        InetAddress own = link.wire.local.address();
        InetAddress host = wanted.getAddress() != null && wanted.getAddress().isAnyLocalAddress()
                ? own
                : wanted.getAddress();
        if (host == null || !link.wire.reaches(link.endpoint(Gid.of(host)))) {
            throw new VerbsException(Reason.UNREACHABLE, "Cannot connect to " + CmEvents.describe(wanted)
                    + ": it cannot be reached from the device's address, " + own.getHostAddress()
                    + ". Set verbatim.address to an address of this host on the peer's network.");
        }
        RoceConnection connection = add(new RoceConnection.Ends(new InetSocketAddress(own, ephemeralPort()),
                new InetSocketAddress(host, wanted.getPort())), queuePair, options, events);
        connection.request();
        return connection;
    }

    /** Returns false if the message concerns nothing here. */
    synchronized boolean receive(Mad mad, Endpoint source) {
        int kind = mad.get(MadField.ATTRIBUTE);
        Caller caller = new Caller(source.gid(), mad.get(MadField.SENDER_ID));
        if (kind == CmMessages.REQ) {
            takeRequest(mad, source, caller);
            return true;
        }
        int id = mad.get(MadField.RECEIVER_ID);
        RoceConnection connection = connections.get(id);
        if (connection != null && connection.isWith(caller)) {
            connection.receive(mad);
            return true;
        }
        Incoming request = incoming.get(caller);
        if (kind == CmMessages.REJ && id == 0 && request != null) {
            request.withdrawn(mad);
            return true;
        }
        if (kind == CmMessages.DREQ) {
            link.send(CmMessages.answering(mad, CmMessages.DREP, id), source);
        } else if (kind == CmMessages.REP) {
            link.send(CmMessages.rejecting(mad, id, CmMessages.INVALID_ID), source);
        }
        return false;
    }

    /** @param rejection what a late copy of the connection's request is to be told */
    void forget(RoceConnection connection, @Nullable Caller acceptedFrom, Optional<Mad> rejection) {
        connections.remove(connection.id);
        if (acceptedFrom != null) {
            finish(acceptedFrom, rejection);
        }
    }

    /** Whether a connection that was closed may stay to repeat its goodbye. */
    boolean hasRoomToLinger() {
        return connections.size() <= MOST_REMEMBERED;
    }

    private void takeRequest(Mad mad, Endpoint source, Caller caller) {
        if (finished.containsKey(caller)) {
            finished.get(caller).ifPresent(rejection -> link.send(rejection, source));
            return;
        }
        if (incoming.containsKey(caller)) {
            // The application has yet to answer, or the reply is being repeated anyway.
            return;
        }
        Incoming request = new Incoming(mad, source, caller);
        Listening listener = listeners.get(CmMessages.port(mad));
        OptionalInt objection = CmMessages.objection(mad, source.gid(), link.mtu);
        incoming.put(caller, request);
        if (listener == null || objection.isPresent()) {
            request.reject(objection.orElse(CmMessages.INVALID_SERVICE), new byte[0]);
        } else if (!listener.events.requested(request)) {
            request.reject(CmMessages.NO_RESOURCES, new byte[0]);
        }
    }

    private void finish(Caller caller, Optional<Mad> rejection) {
        incoming.remove(caller);
        finished.put(caller, rejection);
        if (finished.size() > MOST_REMEMBERED) {
            finished.pollFirstEntry();
        }
    }

    /** IDs are random, so that only the peer can name a connection, and not one from before a restart. */
    private RoceConnection add(RoceConnection.Ends ends, QueuePairDriver queuePair, ConnectionOptions options,
            ConnectionEvents events) {
        int id;
        do {
            id = RoceLink.RANDOM.nextInt();
        } while (id == 0 || connections.containsKey(id));
        RoceConnection connection = new RoceConnection(this, id, ends, new ManagedQueuePair(link.adapter, queuePair),
                options, events);
        connections.put(id, connection);
        return connection;
    }

    /** Ports go round, so that a client of a closed listener does not reach a new one. */
    private int ephemeralPort() {
        for (int tried = 0; tried < EPHEMERAL_PORTS; tried++) {
            lastEphemeral = (lastEphemeral + 1) % EPHEMERAL_PORTS;
            if (!listeners.containsKey(FIRST_EPHEMERAL_PORT + lastEphemeral)) {
                return FIRST_EPHEMERAL_PORT + lastEphemeral;
            }
        }
        throw ResourcePool.of("ephemeral ports of the roce link", EPHEMERAL_PORTS, EPHEMERAL_PORTS, 0).exhausted();
    }

    /** A port in the device's own space, which has nothing to do with the host's UDP and TCP ports. */
    private final class Listening implements ListenerDriver {
        private final InetSocketAddress address;
        private final ListenerEvents events;

        Listening(InetSocketAddress address, ListenerEvents events) {
            this.address = address;
            this.events = events;
        }

        @Override
        public InetSocketAddress address() {
            return address;
        }

        @Override
        public void close() {
            synchronized (ConnectionManager.this) {
                listeners.remove(address.getPort(), this);
            }
        }
    }

    private final class Incoming implements RequestDriver {
        private final Mad request;
        private final Endpoint source;
        private final Caller caller;
        private @Nullable RoceConnection accepted;
        private boolean withdrawn;

        Incoming(Mad request, Endpoint source, Caller caller) {
            this.request = request;
            this.source = source;
            this.caller = caller;
        }

        @Override
        public InetSocketAddress peer() {
            return new InetSocketAddress(source.address(), request.get(MadField.REQ_SENDER_PORT));
        }

        @Override
        public byte[] privateData() {
            return request.privateData(CmMessages.REQ_DATA_BYTES);
        }

        @Override
        public ConnectionDriver accept(QueuePairDriver queuePair, ConnectionOptions options, ConnectionEvents events) {
            synchronized (ConnectionManager.this) {
                if (withdrawn) {
                    new ManagedQueuePair(link.adapter, queuePair).fail();
                    throw new VerbsException(Reason.REJECTED, "Cannot accept the connection from "
                            + CmEvents.describe(peer()) + ": the peer has given it up. Accept sooner.");
                }
                InetSocketAddress local = new InetSocketAddress(link.wire.local.address(), CmMessages.port(request));
                accepted = add(new RoceConnection.Ends(local, peer()), queuePair, options, events);
                accepted.accept(request, caller);
                return accepted;
            }
        }

        @Override
        public void reject(byte[] privateData) {
            synchronized (ConnectionManager.this) {
                if (!withdrawn) {
                    reject(CmMessages.BY_APPLICATION, privateData);
                }
            }
        }

        void reject(int reason, byte[] privateData) {
            Mad rejection = CmMessages.rejecting(request, 0, reason).withPrivateData(CmMessages.REJ_DATA_BYTES,
                    privateData);
            finish(caller, Optional.of(rejection));
            link.send(rejection, source);
        }

        void withdrawn(Mad rejection) {
            withdrawn = true;
            if (accepted == null) {
                finish(caller, Optional.empty());
            } else {
                accepted.receive(rejection);
            }
        }
    }
}
