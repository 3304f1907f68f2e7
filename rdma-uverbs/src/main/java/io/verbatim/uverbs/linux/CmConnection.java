package io.verbatim.uverbs.linux;

import io.verbatim.ConnectionOptions;
import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairState;
import io.verbatim.Transport;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.internal.CmEvents;
import io.verbatim.internal.TimerCodes;
import io.verbatim.spi.ConnectionDriver;
import io.verbatim.spi.ConnectionEvents;
import io.verbatim.spi.QueuePairDriver;
import io.verbatim.spi.linux.Errno;
import io.verbatim.uverbs.linux.CmChannel.Binding;
import io.verbatim.uverbs.linux.CmChannel.Notice;
import io.verbatim.uverbs.linux.CmChannel.Offer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One end of a connection through the kernel's manager, which exchanges the messages and leaves the queue pair to us.
 * The event thread and the core meet under this object's lock, so after {@link #close} nothing touches the queue pair.
 *
 * <pre>
 * connecting  resolve address - resolve route - INIT - connect - (response) - RTR - RTS - confirm
 * accepting   (request) - INIT - RTR - RTS - accept - (established)
 * </pre>
 *
 * On iWARP the kernel itself takes the queue pair from INIT to RTS, and there is no response to confirm.
 */
final class CmConnection implements ConnectionDriver {
    private enum Stage {
        HANDSHAKE, ESTABLISHED, DISCONNECTING, ENDED
    }

    private static final Logger LOG = LoggerFactory.getLogger(CmConnection.class);

    private final ConnectionManager manager;
    private final CmChannel channel;
    private final QueuePairDriver queuePair;
    private final InetSocketAddress peer;
    private final ConnectionOptions options;
    private final ConnectionEvents events;
    private final long token;
    private final boolean iwarp;
    private volatile InetSocketAddress local = new InetSocketAddress(0);
    private Stage stage = Stage.HANDSHAKE;
    private int id;
    private boolean hasId;
    private boolean accepting;

    CmConnection(ConnectionManager manager, QueuePairDriver queuePair, InetSocketAddress peer,
            ConnectionOptions options, ConnectionEvents events) {
        this.manager = manager;
        this.channel = manager.channel();
        this.queuePair = queuePair;
        this.peer = peer;
        this.options = options;
        this.events = events;
        token = manager.newToken();
        iwarp = manager.device().identity().transport() == Transport.IWARP;
    }

    synchronized void connect(Optional<InetAddress> source) {
        start(channel.createId(token, CmAbi.RDMA_PS_TCP),
                () -> checkReachable(channel.resolveAddress(id, source, peer, timeoutMillis())));
    }

    synchronized void accept(Notice request, InetSocketAddress address) {
        local = address;
        accepting = true;
        start(request.id(), () -> {
            // The kernel has already turned the request's depths round to this end's point of view.
            Offer most = manager.offer(queuePair, options);
            int responderDepth = Math.min(most.responderDepth(), request.offer().responderDepth());
            int initiatorDepth = Math.min(most.initiatorDepth(), request.offer().initiatorDepth());
            queuePair.modify(proposal(QueuePairState.INIT));
            if (!iwarp) {
                makeReady(proposal(QueuePairState.RTR).withResponderDepth(responderDepth),
                        proposal(QueuePairState.RTS).withInitiatorDepth(initiatorDepth));
            }
            channel.accept(id, token, new Offer(most.queuePair(), most.privateData(), responderDepth, initiatorDepth,
                    most.retryCount(), most.rnrRetryCount()), action());
        });
    }

    @Override
    public InetSocketAddress localAddress() {
        return local;
    }

    @Override
    public synchronized void disconnect() {
        if (stage == Stage.ESTABLISHED && sendDisconnect()) {
            stage = Stage.DISCONNECTING;
        } else if (stage == Stage.ESTABLISHED || stage == Stage.HANDSHAKE) {
            end(endedHere());
        }
    }

    @Override
    public synchronized void close() {
        stage = Stage.ENDED;
        manager.unsubscribe(token);
        if (hasId) {
            hasId = false;
            channel.destroyId(id);
        }
    }

    private void start(int kernelId, Runnable firstStep) {
        id = kernelId;
        hasId = true;
        manager.subscribe(token, this::handle);
        try {
            firstStep.run();
        } catch (RuntimeException failure) {
            close();
            throw failure;
        }
    }

    private synchronized void handle(Notice event) {
        if (stage == Stage.ENDED) {
            return;
        }
        try {
            switch (event.type()) {
                case CmEvents.ADDR_RESOLVED -> addressResolved();
                case CmEvents.ROUTE_RESOLVED -> routeResolved();
                case CmEvents.CONNECT_RESPONSE -> {
                    queuePair.modify(proposal(QueuePairState.INIT));
                    makeReady(proposal(QueuePairState.RTR), proposal(QueuePairState.RTS));
                    channel.confirm(id, action());
                    established(event);
                }
                case CmEvents.ESTABLISHED -> established(event);
                default -> {
                    if (CmEvents.ends(event.type())) {
                        endedByKernel(event);
                    }
                }
            }
        } catch (VerbsException failure) {
            end(failure);
        }
    }

    private void addressResolved() {
        Binding binding = channel.binding(id);
        if (!manager.isOurs(binding)) {
            throw new VerbsException(Reason.UNREACHABLE, ("Cannot %s from %s: the route to it leaves by another device."
                    + " Open the device for that peer, or set verbatim.device.")
                    .formatted(action(), manager.device().name()));
        }
        local = binding.local();
        checkReachable(channel.resolveRoute(id, timeoutMillis()));
    }

    private void routeResolved() {
        if (iwarp) {
            queuePair.modify(proposal(QueuePairState.INIT));
        }
        int errno = channel.connect(id, manager.offer(queuePair, options));
        if (errno != 0) {
            throw Errno.failure(errno, action());
        }
    }

    /** The kernel proposes the longest RNR delay there is and a timeout of its own; the options replace them. */
    private void makeReady(QueuePairChange toReceive, QueuePairChange toSend) {
        queuePair.modify(toReceive.withRnrTimerCode(TimerCodes.rnrDelayCode(options.rnrDelay())));
        queuePair.modify(toSend.withAckTimeoutCode(TimerCodes.ackTimeoutCode(options.ackTimeout()))
                .withRetryCount(options.retryCount()));
    }

    private void established(Notice event) {
        if (iwarp) {
            // Only now has TCP chosen the port.
            local = channel.binding(id).local();
        }
        stage = Stage.ESTABLISHED;
        events.established(event.offer().privateData());
    }

    private void endedByKernel(Notice event) {
        byte[] privateData = event.offer().privateData();
        if (event.type() == CmEvents.DISCONNECTED && stage != Stage.DISCONNECTING) {
            // The peer waits for the answer.
            sendDisconnect();
        }
        if (stage == Stage.DISCONNECTING && event.type() != CmEvents.DEVICE_REMOVAL) {
            end(endedHere());
        } else if (event.type() != CmEvents.REJECTED) {
            end(CmEvents.cause(event.type(), event.status(), peer));
        } else if (stage == Stage.ESTABLISHED) {
            // A peer that closes before our confirmation reaches it takes its acceptance back.
            end(CmEvents.cause(CmEvents.DISCONNECTED, 0, peer));
        } else if (!accepting && CmEvents.rejectedByApplication(event.status(), privateData.length)) {
            stop();
            events.rejected(privateData);
        } else {
            end(CmEvents.cause(event.type(), event.status(), peer));
        }
    }

    /** On iWARP, failing the queue pair first would reset the TCP connection instead of closing it. */
    private boolean sendDisconnect() {
        if (!iwarp) {
            failQueuePair();
        }
        boolean sent = channel.disconnect(id) == 0;
        if (iwarp) {
            failQueuePair();
        }
        return sent;
    }

    private void end(VerbsException cause) {
        stop();
        events.ended(cause);
    }

    /** Freeing the id tells a peer that is still in the handshake. */
    private void stop() {
        failQueuePair();
        close();
    }

    private void failQueuePair() {
        try {
            queuePair.modify(QueuePairChange.to(QueuePairState.ERROR));
        } catch (VerbsException refused) {
            LOG.debug("Could not fail the queue pair of the connection with {}", peer, refused);
        }
    }

    private QueuePairChange proposal(QueuePairState state) {
        return channel.proposal(id, state, action());
    }

    private void checkReachable(int errno) {
        if (errno != 0) {
            throw CmEvents.unreachable(errno, peer);
        }
    }

    private VerbsException endedHere() {
        return new VerbsException(Reason.DISCONNECTED,
                "The connection with " + CmEvents.describe(peer) + " was ended by this side.");
    }

    private String action() {
        return "connect with " + CmEvents.describe(peer);
    }

    private int timeoutMillis() {
        return Math.clamp(TimeUnit.MILLISECONDS.convert(options.timeout()), 1, Integer.MAX_VALUE);
    }
}
