package io.verbatim.softnic.link.roce;

import io.verbatim.AddressVector;
import io.verbatim.ConnectionOptions;
import io.verbatim.Gid;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.internal.CmEvents;
import io.verbatim.softnic.adapter.Adapter;
import io.verbatim.softnic.adapter.ManagedQueuePair;
import io.verbatim.softnic.adapter.ManagedQueuePair.Agreement;
import io.verbatim.softnic.adapter.Scheduler.Timer;
import io.verbatim.spi.ConnectionDriver;
import io.verbatim.spi.ConnectionEvents;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One end of a managed connection. REQ, REP and RTU make it, DREQ and DREP end it, and a REJ may come at any point. A
 * message that awaits an answer is repeated. The manager's monitor guards it.
 */
final class RoceConnection implements ConnectionDriver {
    private static final long FIRST_RESEND_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
    private static final long SLOWEST_RESEND_NANOS = TimeUnit.MILLISECONDS.toNanos(500);
    private static final Duration LONGEST_GOODBYE = Duration.ofSeconds(5);
    /** The most that a message has room for. */
    private static final int LARGEST_DEPTH = 255;

    record Ends(InetSocketAddress local, InetSocketAddress peer) {
    }

    private enum State {
        REQUESTING, REPLYING, ESTABLISHED, DISCONNECTING, ENDED
    }

    final int id;
    private final ConnectionManager manager;
    private final RoceLink link;
    private final Ends ends;
    private final Endpoint peer;
    private final ManagedQueuePair queuePair;
    private final ConnectionOptions options;
    private final ConnectionEvents events;
    private final CmMessages.Offer offer;
    private final Timer timer;
    private State state = State.REQUESTING;
    private int peerId;
    private int peerQueuePair;
    private ConnectionManager.@Nullable Caller acceptedFrom;
    /** The request, on either side. */
    private @Nullable Mad request;
    private @Nullable Mad unanswered;
    private long firstSent;
    private long resendNanos;

    RoceConnection(ConnectionManager manager, int id, Ends ends, ManagedQueuePair queuePair, ConnectionOptions options,
            ConnectionEvents events) {
        this.manager = manager;
        this.id = id;
        this.ends = ends;
        this.queuePair = queuePair;
        this.options = options;
        this.events = events;
        link = manager.link;
        peer = link.endpoint(Gid.of(ends.peer.getAddress()));
        int depth = Math.min(queuePair.readDepth(options), LARGEST_DEPTH);
        offer = new CmMessages.Offer(queuePair.queuePair().number(), RoceLink.RANDOM.nextInt() & Psn.MASK, depth, depth,
                options.rnrRetryCount());
        timer = link.adapter.scheduler().newTimer(this::onTimer);
    }

    void request() {
        request = CmMessages.request(id, ends.local, ends.peer, link.mtu, offer, options);
        insist(State.REQUESTING, request);
    }

    void accept(Mad received, ConnectionManager.Caller caller) {
        request = received;
        acceptedFrom = caller;
        CmMessages.Offer theirs = CmMessages.Offer.ofRequest(received);
        if (bringUp(received, theirs, CmMessages.mtu(received))) {
            insist(State.REPLYING,
                    CmMessages.reply(received, id, link.wire.local.gid(), offer.within(theirs), options.privateData()));
        }
    }

    /** Until the reply, the peer's ID is not known. A rejection need not carry it. */
    boolean isWith(ConnectionManager.Caller caller) {
        return caller.gid().equals(peer.gid())
                && (state == State.REQUESTING || caller.id() == peerId || caller.id() == 0);
    }

    void receive(Mad mad) {
        switch (mad.get(MadField.ATTRIBUTE)) {
            case CmMessages.REP -> takeReply(mad);
            case CmMessages.RTU -> confirmReply();
            case CmMessages.REJ -> takeRejection(mad);
            case CmMessages.DREQ -> takeGoodbye(mad);
            case CmMessages.DREP -> {
                if (state == State.DISCONNECTING) {
                    end(endedHere(), null);
                }
            }
            default -> {
                // An MRA asks for patience, of which the application's timeout decides. Others concern no RC path.
            }
        }
    }

    private void takeReply(Mad reply) {
        boolean first = state == State.REQUESTING;
        if (first && !bringUp(reply, CmMessages.Offer.ofReply(reply), link.mtu)) {
            return;
        }
        if (first || state == State.ESTABLISHED) {
            link.send(CmMessages.answering(reply, CmMessages.RTU, id), peer);
        }
        if (first) {
            establish(reply.privateData(CmMessages.REP_DATA_BYTES));
        }
    }

    private void confirmReply() {
        if (state == State.REPLYING) {
            establish(new byte[0]);
        }
    }

    private void takeRejection(Mad rejection) {
        int reason = rejection.get(MadField.REJ_REASON);
        if (state == State.REQUESTING && reason == CmMessages.BY_APPLICATION) {
            stop(null);
            events.rejected(rejection.privateData(CmMessages.REJ_DATA_BYTES));
        } else if (state == State.REQUESTING) {
            end(CmMessages.explain(reason, ends.peer), null);
        } else if (state == State.REPLYING) {
            end(new VerbsException(Reason.REJECTED, "Cannot accept the connection from " + CmEvents.describe(ends.peer)
                    + ": the peer has given it up (reason " + reason + "). Accept sooner."), null);
        } else {
            endByPeer();
        }
    }

    private void takeGoodbye(Mad goodbye) {
        if (state != State.REQUESTING && goodbye.get(MadField.DREQ_RECEIVER_QUEUE_PAIR) == offer.queuePair()) {
            confirmReply(); // Only a peer that was connected says goodbye, so its RTU was lost.
            endByPeer();
            link.send(CmMessages.answering(goodbye, CmMessages.DREP, id), peer);
        }
    }

    /** Moves the queue pair to RTS, or else rejects the message and ends. */
    private boolean bringUp(Mad received, CmMessages.Offer theirs, int mtu) {
        peerId = received.get(MadField.SENDER_ID);
        peerQueuePair = theirs.queuePair();
        CmMessages.Offer ours = offer.within(theirs);
        try {
            queuePair.startReceiving(agreement(theirs, mtu, ours.responderDepth()), options);
            queuePair.startSending(agreement(theirs, mtu, ours.initiatorDepth()), options);
            return true;
        } catch (VerbsException refused) {
            end(refused, CmMessages.rejecting(received, id, CmMessages.BY_APPLICATION));
            return false;
        }
    }

    private Agreement agreement(CmMessages.Offer theirs, int mtu, int readDepth) {
        AddressVector path = AddressVector.fromPort(Adapter.PORT).withGid(peer.gid(), 0);
        return new Agreement(path, mtu, theirs.queuePair(), theirs.firstSequence(), offer.firstSequence(), readDepth,
                theirs.rnrRetryCount());
    }

    private void establish(byte[] privateData) {
        state = State.ESTABLISHED;
        unanswered = null;
        events.established(privateData);
    }

    @Override
    public InetSocketAddress localAddress() {
        return ends.local;
    }

    @Override
    public void disconnect() {
        synchronized (manager) {
            Mad asked = Objects.requireNonNull(request);
            switch (state) {
                case REQUESTING -> end(endedHere(), CmMessages.withdrawing(asked));
                case REPLYING -> end(endedHere(), CmMessages.rejecting(asked, id, CmMessages.BY_APPLICATION)
                        .set(MadField.REJ_MESSAGE, CmMessages.REJECTS_OTHER));
                case ESTABLISHED -> {
                    queuePair.fail();
                    insist(State.DISCONNECTING, CmMessages.of(CmMessages.DREQ, RoceLink.RANDOM.nextLong(), id, peerId)
                            .set(MadField.DREQ_RECEIVER_QUEUE_PAIR, peerQueuePair));
                }
                case DISCONNECTING, ENDED -> {
                }
            }
        }
    }

    /** A goodbye goes on being repeated, for which the queue pair is not needed. */
    @Override
    public void close() {
        synchronized (manager) {
            disconnect();
            if (state == State.DISCONNECTING && !manager.hasRoomToLinger()) {
                stop(null);
            }
        }
    }

    /** Sends a message, and repeats it until the state changes. */
    private void insist(State next, Mad message) {
        state = next;
        unanswered = message;
        firstSent = System.nanoTime();
        resendNanos = FIRST_RESEND_NANOS;
        timer.runWithin(resendNanos);
        link.send(message, peer);
    }

    private void onTimer() {
        synchronized (manager) {
            if (unanswered == null) {
                return;
            }
            Duration waited = Duration.ofNanos(System.nanoTime() - firstSent);
            // The timeout of an attempt to connect is the core's to report.
            if (waited.compareTo(state == State.DISCONNECTING ? LONGEST_GOODBYE : options.timeout()) < 0) {
                resendNanos = Math.min(resendNanos * 2, SLOWEST_RESEND_NANOS);
                timer.runWithin(resendNanos);
                link.send(unanswered, peer);
            } else if (state == State.DISCONNECTING) {
                end(endedHere(), null);
            }
        }
    }

    private void endByPeer() {
        end(CmEvents.cause(CmEvents.DISCONNECTED, 0, ends.peer), null);
    }

    private VerbsException endedHere() {
        return new VerbsException(Reason.DISCONNECTED,
                "The connection with " + CmEvents.describe(ends.peer) + " was ended by this side.");
    }

    private void end(VerbsException cause, @Nullable Mad rejection) {
        stop(rejection);
        events.ended(cause);
    }

    private void stop(@Nullable Mad rejection) {
        boolean alreadyFailed = state == State.DISCONNECTING;
        state = State.ENDED;
        unanswered = null;
        manager.forget(this, acceptedFrom, Optional.ofNullable(rejection));
        if (rejection != null) {
            link.send(rejection, peer);
        }
        if (!alreadyFailed) {
            queuePair.fail();
        }
    }
}
