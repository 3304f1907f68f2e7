package io.verbatim.ibverbs;

import io.verbatim.ConnectionOptions;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.ibverbs.abi.Call;
import io.verbatim.internal.CmEvents;
import io.verbatim.spi.ConnectionDriver;
import io.verbatim.spi.ConnectionEvents;
import io.verbatim.spi.QueuePairDriver;
import io.verbatim.spi.RequestDriver;
import java.lang.foreign.Arena;
import java.lang.foreign.ValueLayout;
import java.net.InetSocketAddress;

/** A connection request that has not been answered. Guarded by its {@link ConnectionManager}. */
final class IbverbsRequest implements RequestDriver {
    private final ConnectionManager manager;
    private final Identifier id;
    private final ConnectionManager.Event request;
    private final InetSocketAddress peer;
    private boolean withdrawn;

    IbverbsRequest(ConnectionManager manager, Identifier id, ConnectionManager.Event request) {
        this.manager = manager;
        this.id = id;
        this.request = request;
        peer = id.peerAddress();
        id.onEvent(event -> withdrawn |= CmEvents.ends(event.type()));
    }

    @Override
    public InetSocketAddress peer() {
        return peer;
    }

    @Override
    public byte[] privateData() {
        return request.privateData().clone();
    }

    @Override
    public ConnectionDriver accept(QueuePairDriver queuePair, ConnectionOptions options, ConnectionEvents events) {
        synchronized (manager) {
            IbverbsConnection connection = new IbverbsConnection(manager, id, peer, (IbverbsQueuePair) queuePair,
                    options, events);
            if (withdrawn) {
                connection.abort(new VerbsException(Reason.DISCONNECTED, "Cannot accept " + CmEvents.describe(peer)
                        + ": it has stopped waiting. Accept sooner, or give the peer a longer timeout."));
            } else {
                connection.accept(request);
            }
            return connection;
        }
    }

    @Override
    public void reject(byte[] privateData) {
        synchronized (manager) {
            try (Arena arena = Arena.ofConfined()) {
                if (id.handle().isOpen()) {
                    // This fails only if the peer has gone.
                    id.handle().attempt(Call.RDMA_REJECT,
                            arena.allocateFrom(ValueLayout.JAVA_BYTE, privateData).address(), privateData.length);
                }
            } finally {
                id.destroy();
            }
        }
    }
}
