package io.verbatim.softnic.link.local;

import io.verbatim.AddressVector;
import io.verbatim.CompletionStatus;
import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairChange.Attribute;
import io.verbatim.QueuePairState;
import io.verbatim.QueuePairType;
import io.verbatim.softnic.adapter.Buffers;
import io.verbatim.softnic.adapter.Channel;
import io.verbatim.softnic.adapter.Counter;
import io.verbatim.softnic.adapter.Message;
import io.verbatim.softnic.adapter.Requester;
import io.verbatim.softnic.adapter.Responder;
import io.verbatim.softnic.adapter.Run;
import io.verbatim.softnic.adapter.SendEntry;
import io.verbatim.softnic.adapter.SoftQueuePair;
import io.verbatim.softnic.adapter.Verdict;
import org.jspecify.annotations.Nullable;

/**
 * One end of an RC or UC connection. Within the JVM a message is answered inside {@link #transmit}, or never; a peer in
 * another process is left to {@link RemotePeer}. A peer that is absent, not ready, connected elsewhere or expecting
 * another sequence number is silent, and the requester's timer takes over.
 */
final class ConnectedChannel implements Channel {
    private static final int SEQUENCE_MASK = 0xff_ffff;

    private final LocalLink link;
    private final SoftQueuePair queuePair;
    private final Requester requester;
    private final boolean reliable;
    private @Nullable LocalLink peerLink;
    private @Nullable RemotePeer remote;
    /** Sequence numbers count messages here, not packets. */
    private int firstSequence;
    private int expectedSequence;

    ConnectedChannel(LocalLink link, SoftQueuePair queuePair) {
        this.link = link;
        this.queuePair = queuePair;
        requester = queuePair.requester();
        reliable = queuePair.type() == QueuePairType.RC;
    }

    @Override
    public boolean transmit(SendEntry request) {
        if (remote != null) {
            return remote.transmit(request, sequenceOf(request));
        }
        Buffers local = requester.buffersOf(request, 0, request.length());
        if (local == null) {
            requester.abandon(request, CompletionStatus.LOC_PROT_ERR);
            return true;
        }
        SoftQueuePair peer = peerLink == null
                ? null
                : peerLink.adapter.queuePair(queuePair.attributes().remoteQueuePair());
        Verdict verdict = Verdict.DROPPED;
        int rnrTimer = 0;
        if (peer != null && peer.channel() instanceof ConnectedChannel far) {
            synchronized (peer.responder()) {
                verdict = far.receive(this, request, local);
                rnrTimer = peer.attributes().rnrTimer();
            }
        } else {
            link.adapter.count(Counter.MESSAGES_DROPPED);
        }
        answer(request, verdict, rnrTimer);
        return true;
    }

    @Override
    public void transmitRun(Run requests) {
        if (remote != null && reliable) {
            remote.transmitRun(requests, firstSequence);
        }
    }

    /** Takes an answer from another process. */
    void answered(Route route, AnswerFrame answer) {
        synchronized (requester) {
            SendEntry request = requester.oldestSent();
            if (remote != null && request != null) {
                remote.answered(route.peer(), answer, request, sequenceOf(request));
            }
        }
    }

    /** Takes a gate that another process has opened. */
    void admitted(Identity by, int connection, Pass pass) {
        synchronized (requester) {
            if (remote != null && remote.isConnection(by, connection)) {
                requester.express().reach(pass);
            }
        }
    }

    /** Takes the news that another process has accepted the requests up to this one. */
    void acknowledged(int connection, long sequence) {
        synchronized (requester) {
            if (remote != null && remote.connection == connection) {
                requester.acknowledge(sequence);
            }
        }
    }

    /** Takes a fragment from another process, under the responder's lock, and prepares the answer. */
    Verdict serve(Visitor sender, RequestFrame request, AnswerFrame answer) {
        RemotePeer peer = remote;
        if (peer == null || !peer.is(sender.peer()) || !expects(request.source, request.sequence)) {
            link.adapter.count(Counter.MESSAGES_DROPPED);
            return Verdict.DROPPED;
        }
        Verdict verdict = peer.arrivals.serve(sender, request, answer);
        if (verdict == Verdict.ACCEPTED && peer.arrivals.isBetweenMessages()) {
            expectedSequence++;
        }
        return verdict;
    }

    /** The short way of {@link #serve}: returns how many of a bundle's first sends it has accepted. */
    int serveBundle(Identity sender, RequestFrame bundle) {
        RemotePeer peer = remote;
        if (peer == null || !reliable || !peer.is(sender) || !expects(bundle.source, bundle.sequence)
                || !peer.arrivals.isBetweenMessages()) {
            return 0;
        }
        int accepted = bundle.offerBundle(queuePair.responder());
        expectedSequence += accepted;
        return accepted;
    }

    private int sequenceOf(SendEntry request) {
        return firstSequence + (int) request.sequence();
    }

    private boolean expects(int sourceQueuePair, int sequence) {
        return sourceQueuePair == queuePair.attributes().remoteQueuePair()
                && (!reliable || ((sequence - expectedSequence) & SEQUENCE_MASK) == 0);
    }

    private void answer(SendEntry request, Verdict verdict, int rnrTimer) {
        if (verdict == Verdict.CALLER_FAULT || (verdict == Verdict.ACCEPTED && request.operation().isAtomic()
                && !requester.deliverAtomic(request, request.message().original))) {
            requester.abandon(request, CompletionStatus.LOC_PROT_ERR);
        } else if (verdict == Verdict.ACCEPTED || !reliable) {
            requester.acknowledge(request.sequence());
        } else if (verdict == Verdict.NOT_READY) {
            requester.receiverNotReady(request.sequence(), rnrTimer);
        } else if (verdict != Verdict.DROPPED) {
            requester.refused(request.sequence(), verdict.status());
        }
    }

    /** Runs under this end's responder's lock, on the sender's thread. */
    private Verdict receive(ConnectedChannel sender, SendEntry request, Buffers data) {
        if (link.loses(sender.link.identity)) {
            return Verdict.DROPPED;
        }
        if (!sender.link.equals(peerLink) || sender.reliable != reliable
                || !expects(sender.queuePair.number(), sender.sequenceOf(request))) {
            link.adapter.count(Counter.MESSAGES_DROPPED);
            return Verdict.DROPPED;
        }
        Verdict verdict = execute(queuePair.responder(), request.message(), data);
        if (verdict == Verdict.ACCEPTED) {
            expectedSequence++;
        }
        return verdict;
    }

    private static Verdict execute(Responder responder, Message message, Buffers data) {
        if (message.operation.isWrite()) {
            return responder.write(message, data, true, true);
        }
        if (message.operation.isSend()) {
            return responder.send(message, data, true, true);
        }
        if (message.operation.isAtomic()) {
            return responder.atomic(message);
        }
        Verdict admitted = responder.admitRead(message);
        return admitted == Verdict.ACCEPTED ? responder.read(message.remoteKey, message.remoteAddress, data) : admitted;
    }

    @Override
    public void rewind() {
        if (remote != null) {
            remote.rewind();
        }
    }

    @Override
    public void changing(QueuePairState next) {
        if (next == QueuePairState.ERROR || next == QueuePairState.RESET) {
            failing();
        } else if (remote != null) {
            remote.arrivals.porter.shut();
        }
    }

    @Override
    public void modified(QueuePairChange change) {
        if (change.state() == QueuePairState.RESET) {
            close();
        }
        change.path().ifPresent(this::follow);
        if (change.has(Attribute.SEND_SEQUENCE)) {
            firstSequence = change.get(Attribute.SEND_SEQUENCE);
        }
        if (change.has(Attribute.RECEIVE_SEQUENCE)) {
            expectedSequence = change.get(Attribute.RECEIVE_SEQUENCE);
        }
    }

    private void follow(AddressVector next) {
        if (remote != null && remote.isAt(next)) {
            return; // Its requests may be under way.
        }
        close();
        peerLink = link.neighbour(next);
        Exchange exchange = peerLink != null || Identity.lidOf(next) == 0 ? null : link.doorway.open(link);
        remote = exchange == null ? null : new RemotePeer(exchange, queuePair, next);
    }

    @Override
    public void failing() {
        if (remote != null) {
            remote.arrivals.porter.shutForGood();
            remote.lender.shutForGood();
        }
    }

    @Override
    public void close() {
        failing();
        requester.express().reach(null);
        remote = null;
        peerLink = null;
    }
}
