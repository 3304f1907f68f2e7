package io.verbatim.ibverbs;

import static io.verbatim.ibverbs.abi.Pointers.NULL;

import io.verbatim.ConnectionOptions;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.ibverbs.abi.Call;
import io.verbatim.internal.CmEvents;
import io.verbatim.spi.ConnectionDriver;
import io.verbatim.spi.ConnectionEvents;
import io.verbatim.spi.linux.Errno;
import java.lang.foreign.Arena;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One end of a connection: the stages of its {@code rdma_cm_id}. Guarded by its {@link ConnectionManager}. */
final class IbverbsConnection implements ConnectionDriver {
    private enum Stage {
        RESOLVING, OFFERED, ACCEPTED, ESTABLISHED, DISCONNECTING, ENDED
    }

    private final ConnectionManager manager;
    private final InetSocketAddress peer;
    private final IbverbsQueuePair queuePair;
    private final ConnectionEvents events;
    private final Handshake handshake;
    private final int timeoutMillis;
    private Identifier id;
    private volatile Stage stage = Stage.RESOLVING;
    private boolean sourceChosen;
    private volatile InetSocketAddress localAddress;

    IbverbsConnection(ConnectionManager manager, Identifier id, InetSocketAddress peer, IbverbsQueuePair queuePair,
            ConnectionOptions options, ConnectionEvents events) {
        this.manager = manager;
        this.id = id;
        this.peer = peer;
        this.queuePair = queuePair;
        this.events = events;
        handshake = new Handshake(manager, queuePair, options,
                "connect " + manager.context().name() + " with " + CmEvents.describe(peer));
        timeoutMillis = Math.clamp(TimeUnit.MILLISECONDS.convert(options.timeout()), 1, Integer.MAX_VALUE);
        localAddress = id.localAddress();
        id.onEvent(event -> orAbort(() -> handle(event)));
    }

    void connect() {
        orAbort(() -> resolve(null));
    }

    void accept(ConnectionManager.Event request) {
        stage = Stage.ACCEPTED;
        orAbort(() -> handshake.accept(id, request));
    }

    /** Ends the connection without waiting for the peer. */
    void abort(VerbsException cause) {
        if (stage != Stage.ENDED) {
            end();
            events.ended(cause);
        }
    }

    @Override
    public InetSocketAddress localAddress() {
        return localAddress;
    }

    @Override
    public void disconnect() {
        synchronized (manager) {
            if (stage == Stage.ESTABLISHED) {
                stage = Stage.DISCONNECTING;
                // An iWARP adapter takes ERROR for an order to reset TCP, which would drop sends that have completed.
                if (!manager.context().isIwarp() || manager.query().family().flushesOnlyOnce()) {
                    queuePair.fail();
                }
                if (id.handle().attempt(Call.RDMA_DISCONNECT) < 0) {
                    abort(endedHere());
                }
            } else if (stage != Stage.DISCONNECTING) {
                abort(endedHere());
            }
        }
    }

    @Override
    public void close() {
        synchronized (manager) {
            if (stage != Stage.ENDED) {
                release();
            }
        }
    }

    private void handle(ConnectionManager.Event event) {
        switch (event.type()) {
            case CmEvents.ADDR_RESOLVED -> addressResolved();
            case CmEvents.ROUTE_RESOLVED -> offer();
            case CmEvents.CONNECT_RESPONSE -> {
                handshake.confirm(id, event);
                established(event);
            }
            case CmEvents.ESTABLISHED -> established(event);
            default -> {
                if (CmEvents.ends(event.type())) {
                    ended(event);
                }
            }
        }
    }

    private void resolve(@Nullable InetAddress source) {
        try (Arena arena = Arena.ofConfined()) {
            requireReachable(id.handle().attempt(Call.RDMA_RESOLVE_ADDR,
                    source == null ? NULL : Identifier.address(arena, new InetSocketAddress(source, 0)),
                    Identifier.address(arena, peer), timeoutMillis));
        }
    }

    private void addressResolved() {
        String device = id.device().orElse("no RDMA device");
        if (device.equals(manager.context().name())) {
            localAddress = id.localAddress();
            requireReachable(id.handle().attempt(Call.RDMA_RESOLVE_ROUTE, timeoutMillis));
            return;
        }
        // The routing table prefers another device. This one may reach the peer too, if asked from its own address.
        Optional<InetAddress> source = manager.query().addresses().stream()
                .filter(address -> address instanceof Inet6Address == peer.getAddress() instanceof Inet6Address)
                .findFirst();
        if (sourceChosen || source.isEmpty() || id.localAddress().getAddress().equals(peer.getAddress())) {
            throw new VerbsException(Reason.UNREACHABLE, "Cannot " + handshake.action() + ": it is reached through "
                    + device + ". Open that device, or use an address of the peer on this one's network.");
        }
        sourceChosen = true;
        id.destroy();
        id = manager.newIdentifier(queuePair.handle());
        id.onEvent(event -> orAbort(() -> handle(event)));
        resolve(source.get());
    }

    private void offer() {
        stage = Stage.OFFERED;
        Identifier offered = id;
        if (manager.query().family().blocksWhileConnecting()) {
            manager.offload(() -> send(offered));
        } else {
            send(offered);
        }
    }

    /** Reports a failure to send the request as the event that would have followed it. */
    private void send(Identifier offered) {
        long result;
        try {
            result = stage == Stage.ENDED ? -Errno.ECONNABORTED : handshake.offer(offered);
        } catch (VerbsException _) {
            return; // The device was closed meanwhile, and the identifier with it.
        }
        if (result < 0) {
            synchronized (manager) {
                offered.deliver(new ConnectionManager.Event(CmEvents.CONNECT_ERROR, (int) result,
                        offered.handle().address(), new byte[0], 0, 0));
            }
        }
    }

    private void requireReachable(long result) {
        if (result < 0) {
            throw CmEvents.unreachable((int) -result, peer);
        }
    }

    private void established(ConnectionManager.Event event) {
        stage = Stage.ESTABLISHED;
        queuePair.connected();
        localAddress = id.localAddress();
        events.established(event.privateData());
    }

    private void ended(ConnectionManager.Event event) {
        Stage before = stage;
        stage = Stage.DISCONNECTING; // The kernel has answered, so the identifier can be destroyed without a wait.
        end();
        if (before == Stage.OFFERED && event.type() == CmEvents.REJECTED
                && CmEvents.rejectedByApplication(event.status(), event.privateData().length)) {
            events.rejected(event.privateData());
        } else if (before == Stage.DISCONNECTING && event.type() != CmEvents.DEVICE_REMOVAL) {
            events.ended(endedHere());
        } else {
            // A peer that gives up just as this side finishes the handshake sends a rejection.
            boolean gaveUp = before != Stage.OFFERED && event.type() == CmEvents.REJECTED;
            events.ended(CmEvents.cause(gaveUp ? CmEvents.DISCONNECTED : event.type(), event.status(), peer));
        }
    }

    private VerbsException endedHere() {
        return new VerbsException(Reason.DISCONNECTED,
                "The connection with " + CmEvents.describe(peer) + " was ended by this side.");
    }

    private void orAbort(Runnable step) {
        try {
            step.run();
        } catch (VerbsException e) {
            abort(e);
        }
    }

    private void end() {
        try {
            queuePair.fail();
        } finally {
            release();
        }
    }

    /** Destroying the identifier sends the peer whichever of a rejection, a disconnect or its reply is due. */
    private void release() {
        if (stage == Stage.OFFERED && manager.context().isIwarp()) {
            // Until the peer answers, the kernel would block the destruction of the identifier and of its queue pair.
            Identifier pending = id;
            pending.onEvent(_ -> pending.destroy());
        } else {
            id.destroy();
        }
        stage = Stage.ENDED;
    }
}
