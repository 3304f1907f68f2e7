package io.verbatim.softnic.link.iwarp;

import io.verbatim.ConnectionOptions;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.internal.CmEvents;
import io.verbatim.softnic.adapter.ManagedQueuePair;
import io.verbatim.softnic.adapter.Scheduler;
import io.verbatim.softnic.link.iwarp.MpaFrame.Kind;
import io.verbatim.softnic.link.iwarp.MpaFrame.Terms;
import io.verbatim.spi.ConnectionDriver;
import io.verbatim.spi.ConnectionEvents;
import io.verbatim.spi.QueuePairDriver;
import io.verbatim.spi.RequestDriver;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** An accepted TCP connection, until its MPA request has been answered. Its monitor guards it. */
final class IncomingRequest implements RequestDriver {
    private static final Logger LOG = LoggerFactory.getLogger(IncomingRequest.class);

    private final IwarpLink link;
    private final IwarpListener listener;
    private final Wire wire;
    private final Scheduler.Timer deadline;
    private final Block received = new Block(ByteBuffer.allocate(MpaFrame.MOST_BYTES + 1));
    private volatile @Nullable MpaFrame request;
    /** The socket has been closed or handed on. */
    private boolean done;

    IncomingRequest(IwarpLink link, IwarpListener listener, Wire wire) {
        this.link = link;
        this.listener = listener;
        this.wire = wire;
        deadline = link.adapter.scheduler().newTimer(this::dropIfHalfOpen);
    }

    static VerbsException abandoned(InetSocketAddress peer) {
        return new VerbsException(Reason.REJECTED, "Cannot accept the connection from " + CmEvents.describe(peer)
                + ": the peer has given it up. Accept sooner.");
    }

    synchronized void begin(Duration patience) {
        if (!done) {
            deadline.runWithin(patience.toNanos());
            wire.handleWith(this::serve);
            wire.awaitRoom(false);
        }
    }

    synchronized void dropIfHalfOpen() {
        if (request == null) {
            drop("it sent no MPA request in time");
        }
    }

    private synchronized void serve() {
        if (done) {
            return;
        }
        try {
            if (request == null) {
                readRequest();
            } else if (wire.read(received, 1) != 0) {
                giveUp(); // The peer has closed, or does not wait for the reply.
            }
        } catch (IOException failure) {
            drop(String.valueOf(failure.getMessage()));
        }
    }

    private void readRequest() throws IOException {
        MpaFrame frame = MpaFrame.read(wire, received);
        if (frame == null) {
            return;
        }
        if (frame.kind() != Kind.REQUEST) {
            throw new ProtocolException("it opened with an MPA reply");
        }
        if (frame.markers()) {
            wire.write(rejection(frame, new byte[0]));
            throw new ProtocolException("it needs MPA markers, which this link does not send");
        }
        request = frame;
        deadline.cancel();
        listener.settled(this);
        if (!listener.events.requested(this)) {
            drop("the listener's backlog is full, or it is closing");
        }
    }

    @Override
    public InetSocketAddress peer() {
        return wire.peer;
    }

    @Override
    public byte[] privateData() {
        return Objects.requireNonNull(request).privateData().clone();
    }

    @Override
    public synchronized ConnectionDriver accept(QueuePairDriver queuePair, ConnectionOptions options,
            ConnectionEvents events) {
        // If the socket is closed already, the connection finds out when it writes the reply.
        IwarpConnection connection = new IwarpConnection(link, wire, new ManagedQueuePair(link.adapter, queuePair),
                options, events);
        done = true;
        connection.accept(Objects.requireNonNull(request));
        return connection;
    }

    @Override
    public synchronized void reject(byte[] privateData) {
        try {
            if (!done) {
                wire.write(rejection(Objects.requireNonNull(request), privateData));
            }
        } catch (IOException gone) {
            LOG.debug("{} left before it was rejected", wire.peer, gone);
        }
        giveUp();
    }

    private static MpaFrame rejection(MpaFrame request, byte[] privateData) {
        Terms none = request.terms() == null ? null : new Terms(0, 0, false, false, false);
        return MpaFrame.of(Kind.REJECTION, request.revision(), none, privateData);
    }

    private void drop(String why) {
        if (!done) {
            LOG.debug("Dropped the connection from {}: {}", wire.peer, why);
            link.counts.count(Event.CONNECTIONS_DROPPED);
            giveUp();
        }
    }

    private void giveUp() {
        if (!done) {
            done = true;
            deadline.cancel();
            wire.close();
            listener.settled(this);
        }
    }
}
