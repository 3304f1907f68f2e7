package io.verbatim.softnic.link.local;

import io.verbatim.ConnectionOptions;
import io.verbatim.QueuePairState;
import io.verbatim.Transport;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.internal.CmEvents;
import io.verbatim.softnic.adapter.ManagedQueuePair;
import io.verbatim.softnic.adapter.ManagedQueuePair.Agreement;
import io.verbatim.softnic.link.local.ControlSocket.Kind;
import io.verbatim.spi.ConnectionDriver;
import io.verbatim.spi.ConnectionEvents;
import io.verbatim.spi.QueuePairDriver;
import java.net.InetSocketAddress;

/**
 * One end of a managed connection with another process: CONNECT, ACCEPT, READY, and at last a DISCONNECT each way.
 * {@link LocalConnection#LOCK} guards it.
 */
final class RemoteConnection implements ConnectionDriver {
    private enum Stage {
        CALLING, ACCEPTING, ESTABLISHED, DISCONNECTING, ENDED
    }

    final Offer offer;
    private final Calls calls;
    private final Session session;
    private final Identity self;
    private final int id;
    private final ManagedQueuePair queuePair;
    private final InetSocketAddress address;
    private final InetSocketAddress peerAddress;
    private final ConnectionOptions options;
    private final ConnectionEvents events;
    private Stage stage = Stage.CALLING;

    RemoteConnection(Calls calls, int id, QueuePairDriver queuePair, InetSocketAddress address,
            InetSocketAddress peerAddress, ConnectionOptions options, ConnectionEvents events) {
        this.calls = calls;
        this.id = id;
        this.address = address;
        this.peerAddress = peerAddress;
        this.options = options;
        this.events = events;
        session = calls.session;
        self = session.exchange.link.identity;
        this.queuePair = new ManagedQueuePair(session.exchange.link.adapter, queuePair);
        offer = Offer.of(this.queuePair, options);
    }

    /** Answers a caller. Returns false if the queue pair could not be brought up, which has ended the connection. */
    boolean accept(Offer callers) {
        if (!bringUp(callers)) {
            return false;
        }
        stage = Stage.ACCEPTING;
        session.send(Kind.ACCEPT, offer.encode(Calls.about(id)).put(options.privateData()));
        return true;
    }

    void accepted(Offer callees, byte[] privateData) {
        if (stage != Stage.CALLING) {
            throw new PeerFault("it accepted a connection twice");
        }
        if (bringUp(callees)) {
            session.send(Kind.READY, Calls.about(id));
            establish(privateData);
        } else {
            session.send(Kind.DISCONNECT, Calls.about(id));
        }
    }

    void ready() {
        if (stage == Stage.ACCEPTING) {
            establish(new byte[0]);
        }
    }

    void rejected(byte[] privateData) {
        if (stop()) {
            events.rejected(privateData);
        }
    }

    void refuse(String why) {
        end(LocalConnection.refusal(peerAddress, why));
    }

    void disconnected() {
        switch (stage) {
            case DISCONNECTING -> end(LocalConnection.endedHere(peerAddress));
            case ESTABLISHED -> {
                end(CmEvents.cause(CmEvents.DISCONNECTED, 0, peerAddress));
                session.send(Kind.DISCONNECT, Calls.about(id));
            }
            default -> end(new VerbsException(Reason.REJECTED, "The connection with " + CmEvents.describe(peerAddress)
                    + " was given up by the peer before it was established. Accept sooner."));
        }
    }

    /** As a kernel does when a process dies, this ends its connections at once. */
    void sessionEnded() {
        Throwable fault = session.fault();
        String peer = CmEvents.describe(peerAddress);
        if (fault != null) {
            end(new VerbsException(Reason.UNREACHABLE,
                    "The local link to " + peer + " failed: " + Calls.explain(fault) + ".", fault));
        } else if (stage == Stage.DISCONNECTING) {
            end(LocalConnection.endedHere(peerAddress));
        } else if (stage == Stage.CALLING) {
            refuse(session.isGreeted() ? "the listener's process or device has ended" : LocalConnection.NOBODY_LISTENS);
        } else {
            end(new VerbsException(Reason.UNREACHABLE, "The connection with " + peer
                    + " was lost: the peer's process ended without disconnecting. Connect again once it is back."));
        }
    }

    void end(VerbsException cause) {
        if (stop()) {
            events.ended(cause);
        }
    }

    @Override
    public InetSocketAddress localAddress() {
        return address;
    }

    @Override
    public void disconnect() {
        synchronized (LocalConnection.LOCK) {
            if (stage == Stage.ENDED || stage == Stage.DISCONNECTING) {
                return;
            }
            if (stage == Stage.ESTABLISHED) {
                stage = Stage.DISCONNECTING;
                failQueuePair();
            } else {
                end(LocalConnection.endedHere(peerAddress));
            }
            // Only now: failing the queue pair has waited for the answers that were being written.
            session.send(Kind.DISCONNECT, Calls.about(id));
        }
    }

    @Override
    public void close() {
        synchronized (LocalConnection.LOCK) {
            disconnect();
            end(LocalConnection.endedHere(peerAddress));
        }
    }

    private boolean bringUp(Offer theirs) {
        Agreement agreed = offer.agree(self, session.peer(), theirs);
        try {
            queuePair.startReceiving(agreed, options);
            queuePair.startSending(agreed, options);
            return true;
        } catch (VerbsException refused) {
            end(refused);
            return false;
        }
    }

    private void establish(byte[] privateData) {
        stage = Stage.ESTABLISHED;
        if (self.transport() == Transport.IWARP) {
            // There the queue pair is the TCP connection, so its failure ends that.
            queuePair.queuePair().whenFailed(this::disconnect);
        }
        events.established(privateData);
        if (self.transport() == Transport.IWARP && queuePair.queuePair().state() == QueuePairState.ERROR) {
            disconnect(); // A request overtook READY, and failed it.
        }
    }

    /** Returns whether this is the first end. */
    private boolean stop() {
        if (stage == Stage.ENDED) {
            return false;
        }
        boolean failed = stage == Stage.DISCONNECTING;
        stage = Stage.ENDED;
        calls.forget(id);
        if (!failed) {
            failQueuePair();
        }
        return true;
    }

    private void failQueuePair() {
        queuePair.queuePair().whenFailed(null);
        queuePair.fail();
    }
}
