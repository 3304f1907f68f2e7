package io.verbatim.softnic.link.local;

import io.verbatim.ConnectionOptions;
import io.verbatim.softnic.link.local.ControlSocket.Kind;
import io.verbatim.spi.ConnectionDriver;
import io.verbatim.spi.ConnectionEvents;
import io.verbatim.spi.QueuePairDriver;
import io.verbatim.spi.RequestDriver;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The managed connections that were asked for over one session. Each message starts with the number that the caller
 * gave the connection. {@link LocalConnection#LOCK} guards it.
 */
final class Calls {
    private static final byte NOBODY_LISTENS = 1;
    private static final byte BACKLOG_FULL = 2;
    private static final byte NOT_BROUGHT_UP = 3;

    final Session session;
    private final Map<Integer, RemoteConnection> connections = new HashMap<>();
    private final Set<Integer> unanswered = new HashSet<>();
    private int lastId;

    Calls(Session session) {
        this.session = session;
    }

    static String explain(Throwable fault) {
        return fault instanceof PeerFault ? String.valueOf(fault.getMessage()) : fault.toString();
    }

    ConnectionDriver connect(QueuePairDriver queuePair, InetSocketAddress address, InetSocketAddress target,
            ConnectionOptions options, ConnectionEvents events) {
        int id = ++lastId;
        RemoteConnection connection = new RemoteConnection(this, id, queuePair, address, target, options, events);
        if (session.isClosed()) {
            connection.sessionEnded();
            return connection;
        }
        connections.put(id, connection);
        byte[] host = target.getAddress().getAddress();
        session.send(Kind.CONNECT, connection.offer.encode(about(id)).putShort((short) address.getPort())
                .putShort((short) target.getPort()).put((byte) host.length).put(host).put(options.privateData()));
        return connection;
    }

    void receive(Kind kind, ByteBuffer body) {
        int id = body.getInt();
        boolean fromCallee = kind == Kind.ACCEPT || kind == Kind.REJECT || kind == Kind.REFUSE;
        if (kind != Kind.DISCONNECT && fromCallee != (session instanceof Route)) {
            throw new PeerFault("it sent " + kind + " from the wrong side");
        }
        if (kind == Kind.DISCONNECT) {
            session.exchange.progress.settle(session.peer());
        }
        synchronized (LocalConnection.LOCK) {
            RemoteConnection connection = connections.get(id);
            if (kind == Kind.CONNECT) {
                requested(id, body);
            } else if (connection != null) {
                dispatch(connection, kind, body);
            } else if (kind == Kind.DISCONNECT) {
                unanswered.remove(id);
            }
        }
    }

    void endAll() {
        synchronized (LocalConnection.LOCK) {
            unanswered.clear();
            List.copyOf(connections.values()).forEach(RemoteConnection::sessionEnded);
        }
    }

    void forget(int id) {
        connections.remove(id);
    }

    static ByteBuffer about(int id) {
        return ControlSocket.body().putInt(id);
    }

    private static void dispatch(RemoteConnection connection, Kind kind, ByteBuffer body) {
        switch (kind) {
            case ACCEPT -> connection.accepted(Offer.decode(body), rest(body, LocalLink.ACCEPT_DATA_BYTES));
            case READY -> connection.ready();
            case REJECT -> connection.rejected(rest(body, LocalLink.REJECT_DATA_BYTES));
            case REFUSE -> connection.refuse(switch (body.get()) {
                case NOBODY_LISTENS -> LocalConnection.NOBODY_LISTENS;
                case BACKLOG_FULL -> LocalConnection.BACKLOG_FULL;
                default -> "the peer's queue pair could not be brought up. Its own error says why";
            });
            case DISCONNECT -> connection.disconnected();
            default -> throw new IllegalArgumentException(kind + " is about no connection");
        }
    }

    private void requested(int id, ByteBuffer body) {
        Offer offer = Offer.decode(body);
        int callerPort = Short.toUnsignedInt(body.getShort());
        int port = Short.toUnsignedInt(body.getShort());
        InetAddress host = host(body);
        Request request = new Request(id, offer, new InetSocketAddress(host, callerPort),
                new InetSocketAddress(host, port), rest(body, LocalLink.CONNECT_DATA_BYTES));
        if (session.exchange.link.isCutFrom(session.peer().lid())) {
            return;
        }
        if (connections.containsKey(id) || !unanswered.add(id)) {
            throw new PeerFault("it asked for connection " + id + " twice");
        }
        LocalListener listener = LocalListener.find(request.target);
        boolean listens = listener != null && listener.link.equals(session.exchange.link);
        if (listener == null || !listens || !listener.events.requested(request)) {
            unanswered.remove(id);
            session.send(Kind.REFUSE, about(id).put(listens ? BACKLOG_FULL : NOBODY_LISTENS));
        }
    }

    private static InetAddress host(ByteBuffer body) {
        byte[] address = new byte[Byte.toUnsignedInt(body.get())];
        body.get(address);
        try {
            return InetAddress.getByAddress(address);
        } catch (UnknownHostException wrongLength) {
            throw new PeerFault("it sent an address of " + address.length + " bytes");
        }
    }

    private static byte[] rest(ByteBuffer body, int most) {
        if (body.remaining() > most) {
            throw new PeerFault("it sent " + body.remaining() + " bytes of private data");
        }
        byte[] data = new byte[body.remaining()];
        body.get(data);
        return data;
    }

    /** A caller's wish, as the listener sees it. */
    private final class Request implements RequestDriver {
        private final int id;
        private final Offer offer;
        private final InetSocketAddress caller;
        private final InetSocketAddress target;
        private final byte[] privateData;

        Request(int id, Offer offer, InetSocketAddress caller, InetSocketAddress target, byte[] privateData) {
            this.id = id;
            this.offer = offer;
            this.caller = caller;
            this.target = target;
            this.privateData = privateData;
        }

        @Override
        public InetSocketAddress peer() {
            return caller;
        }

        @Override
        public byte[] privateData() {
            return privateData.clone();
        }

        @Override
        public ConnectionDriver accept(QueuePairDriver queuePair, ConnectionOptions options, ConnectionEvents events) {
            RemoteConnection callee = new RemoteConnection(Calls.this, id, queuePair, target, caller, options, events);
            synchronized (LocalConnection.LOCK) {
                if (!unanswered.remove(id)) {
                    callee.end(LocalConnection.givenUpBy(caller));
                } else if (callee.accept(offer)) {
                    connections.put(id, callee);
                } else {
                    session.send(Kind.REFUSE, about(id).put(NOT_BROUGHT_UP));
                }
            }
            return callee;
        }

        @Override
        public void reject(byte[] data) {
            synchronized (LocalConnection.LOCK) {
                if (unanswered.remove(id)) {
                    session.send(Kind.REJECT, about(id).put(data));
                }
            }
        }
    }
}
