package io.verbatim.softnic.link.iwarp;

import io.verbatim.AddressVector;
import io.verbatim.ConnectionOptions;
import io.verbatim.Gid;
import io.verbatim.Limit;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.internal.CmEvents;
import io.verbatim.softnic.adapter.Adapter;
import io.verbatim.softnic.adapter.ManagedQueuePair;
import io.verbatim.softnic.adapter.ManagedQueuePair.Agreement;
import io.verbatim.softnic.adapter.Requester;
import io.verbatim.softnic.adapter.Scheduler;
import io.verbatim.softnic.link.iwarp.MpaFrame.Kind;
import io.verbatim.softnic.link.iwarp.MpaFrame.Terms;
import io.verbatim.spi.ConnectionDriver;
import io.verbatim.spi.ConnectionEvents;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One end of a connection, from TCP's handshake through MPA's to its end. Its monitor guards it. */
final class IwarpConnection implements ConnectionDriver {
    private enum Stage {
        CONNECTING, AWAITING_REPLY, AWAITING_READY, ESTABLISHED, ENDED
    }

    private final IwarpLink link;
    private final Wire wire;
    private final ManagedQueuePair managed;
    private final Requester requester;
    private final IwarpChannel channel;
    private final ConnectionOptions options;
    private final ConnectionEvents events;
    private final int depth;
    private final Scheduler.Timer aftermath;
    private final Block reply = new Block(ByteBuffer.allocate(MpaFrame.MOST_BYTES));
    private Stage stage = Stage.CONNECTING;
    private @Nullable DataStream stream;

    IwarpConnection(IwarpLink link, Wire wire, ManagedQueuePair managed, ConnectionOptions options,
            ConnectionEvents events) {
        this.link = link;
        this.wire = wire;
        this.managed = managed;
        this.options = options;
        this.events = events;
        requester = managed.queuePair().requester();
        channel = (IwarpChannel) managed.queuePair().channel();
        depth = managed.readDepth(options);
        aftermath = link.adapter.scheduler().newTimer(this::serve);
    }

    synchronized void connect() {
        wire.handleWith(this::serve);
        serve();
    }

    synchronized void accept(MpaFrame request) {
        wire.handleWith(this::serve);
        Terms asked = request.terms();
        Terms granted = asked == null ? null : grant(asked);
        try {
            start(granted == null ? depth : granted.inbound(), granted == null ? depth : granted.outbound());
            wire.write(MpaFrame.of(Kind.ACCEPTANCE, request.revision(), granted, options.privateData()));
        } catch (IOException gone) {
            end(IncomingRequest.abandoned(wire.peer));
            return;
        } catch (VerbsException refused) {
            end(refused);
            return;
        }
        stage = Stage.AWAITING_READY;
        if (granted == null || !granted.peerToPeer()) {
            announce(new byte[0]);
        }
    }

    /** Of the kinds of first message, an empty write is preferred, and named even if the peer did not offer it. */
    private Terms grant(Terms asked) {
        boolean byRead = asked.peerToPeer() && asked.readyByRead() && !asked.readyByWrite();
        return new Terms(Math.max(Math.min(depth, asked.outbound()), byRead ? 1 : 0), Math.min(depth, asked.inbound()),
                asked.peerToPeer(), asked.peerToPeer() && !byRead, byRead);
    }

    /** Does what the socket is ready for, and acts on the end of the stream. */
    private synchronized void serve() {
        try {
            switch (stage) {
                case CONNECTING -> sendRequest();
                case AWAITING_REPLY -> readReply();
                case AWAITING_READY, ESTABLISHED -> serveStream();
                case ENDED -> {
                    // The socket is someone else's now.
                }
            }
        } catch (IOException failure) {
            end(explain(failure));
        } catch (VerbsException refused) {
            end(refused);
        } catch (RuntimeException | OutOfMemoryError failure) {
            end(new VerbsException(Reason.DEVICE_FAILURE,
                    "The iwarp link failed to serve " + CmEvents.describe(wire.peer) + ": " + failure, failure));
        }
    }

    private void sendRequest() throws IOException {
        if (wire.connect()) {
            stage = Stage.AWAITING_REPLY;
            Terms offer = link.revision == MpaFrame.ENHANCED_REVISION
                    ? new Terms(depth, depth, true, true, false)
                    : null;
            wire.write(MpaFrame.of(Kind.REQUEST, link.revision, offer, options.privateData()));
        }
    }

    private void readReply() throws IOException {
        MpaFrame frame = MpaFrame.read(wire, reply);
        if (frame == null) {
            return;
        }
        if (frame.kind() == Kind.REJECTION) {
            stop(cannotConnect(Reason.REJECTED, "the peer rejected the request."), null);
            events.rejected(frame.privateData());
            return;
        }
        if (frame.kind() == Kind.REQUEST || frame.markers()) {
            throw new ProtocolException(frame.markers()
                    ? "it needs MPA markers, which this link does not send"
                    : "it answered with a request of its own");
        }
        Terms terms = Objects.requireNonNullElse(frame.terms(), new Terms(depth, depth, false, false, false));
        int wanted = terms.outbound() == Terms.DEPTH_MASK ? depth : Math.max(depth, terms.outbound());
        int inbound = (int) Math.min(wanted, link.adapter.capabilities().limit(Limit.RESPONDER_DEPTH));
        DataStream started = start(inbound, Math.min(depth, terms.inbound()));
        VerbsException over;
        synchronized (requester) {
            if (inbound < wanted) {
                started.terminate(Termination.INSUFFICIENT_DEPTH);
            } else if (terms.peerToPeer() && !terms.readyByWrite()) {
                started.terminate(Termination.NO_MATCHING_READY);
            } else {
                started.open(terms.peerToPeer());
            }
            over = started.end();
        }
        if (over == null) {
            announce(frame.privateData());
        } else {
            end(over);
        }
    }

    /** Brings the queue pair to RTS, and gives it a stream. */
    private DataStream start(int inbound, int outbound) {
        managed.startReceiving(agreement(inbound), options);
        managed.startSending(agreement(outbound), options);
        DataStream started = new DataStream(link, wire, managed.queuePair(), inbound, options.keepAlive().isPresent(),
                () -> aftermath.runWithin(0));
        stream = started;
        synchronized (requester) {
            channel.stream = started;
            channel.rewind(); // In case the queue pair has left RTS again.
        }
        return started;
    }

    /** iWARP has no use for the peer's number or for packet sequences, and never retries a send. */
    private Agreement agreement(int readDepth) {
        AddressVector path = AddressVector.fromPort(Adapter.PORT).withGid(Gid.of(wire.peer.getAddress()), 0);
        return new Agreement(path, link.port().activeMtu(), 0, 0, 0, readDepth, 0);
    }

    private void serveStream() {
        DataStream served = Objects.requireNonNull(stream);
        boolean heard;
        VerbsException over;
        synchronized (requester) {
            served.serve();
            heard = served.maySend();
            over = served.end();
        }
        if (stage == Stage.AWAITING_READY && heard) {
            announce(new byte[0]);
        }
        if (over != null) {
            boolean gaveUp = stage == Stage.AWAITING_READY && over.reason() == Reason.DISCONNECTED;
            end(gaveUp ? IncomingRequest.abandoned(wire.peer) : over);
        }
    }

    private void announce(byte[] privateData) {
        stage = Stage.ESTABLISHED;
        wire.handleWith(new PolledSockets.Established(this::serve, wire, Objects.requireNonNull(stream)));
        events.established(privateData);
    }

    private VerbsException explain(IOException failure) {
        String cause = String.valueOf(failure.getMessage());
        if (failure instanceof ProtocolException) {
            return cannotConnect(Reason.REJECTED, cause + ". Check that an iWARP listener has that port.");
        }
        // A reset can overtake the news that TCP's handshake succeeded.
        if (stage != Stage.CONNECTING || cause.contains("reset")) {
            return cannotConnect(Reason.REJECTED, "the peer did not answer the MPA request (" + cause + "). Its backlog"
                    + " may be full, it may not be an iWARP listener, or it may need verbatim.mpa-revision=1.");
        }
        // The JDK has one exception for a refusal and for a timeout.
        return failure instanceof ConnectException && !cause.contains("timed out")
                ? cannotConnect(Reason.REJECTED, "nothing listens there. Check the address and the port.")
                : cannotConnect(Reason.UNREACHABLE, cause + ". Check the address, and the route to it from"
                        + " verbatim.address=" + link.address.getHostAddress() + ".");
    }

    private VerbsException cannotConnect(Reason reason, String why) {
        return new VerbsException(reason, "Cannot connect to " + CmEvents.describe(wire.peer) + ": " + why);
    }

    @Override
    public InetSocketAddress localAddress() {
        return wire.local;
    }

    /** An established connection is reported as ended once the peer has closed too, and so has read everything. */
    @Override
    public synchronized void disconnect() {
        VerbsException cause = new VerbsException(Reason.DISCONNECTED,
                "The connection with " + CmEvents.describe(wire.peer) + " was ended by this side.");
        if (stage == Stage.ESTABLISHED) {
            stop(cause, events::ended);
        } else {
            end(cause);
        }
    }

    @Override
    public void close() {
        disconnect();
    }

    private void end(VerbsException cause) {
        if (stage != Stage.ENDED) {
            stop(cause, null);
            events.ended(cause);
        }
    }

    /** Fails the queue pair and gives the socket up. An end that the stream met earlier takes the cause's place. */
    private void stop(VerbsException cause, @Nullable Consumer<VerbsException> whenClosed) {
        stage = Stage.ENDED;
        aftermath.cancel();
        if (stream == null) {
            managed.fail();
            wire.close();
            return;
        }
        Output unsent;
        VerbsException first;
        boolean attached;
        synchronized (requester) {
            unsent = stream.release(cause);
            first = Objects.requireNonNull(stream.end());
            attached = stream.equals(channel.stream);
            if (attached) {
                channel.stream = null;
            }
        }
        if (attached) {
            managed.fail();
        }
        link.closings.start(wire, unsent, () -> {
            if (whenClosed != null) {
                whenClosed.accept(first);
            }
        });
    }
}
