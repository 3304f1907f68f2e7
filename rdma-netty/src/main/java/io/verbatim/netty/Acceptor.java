package io.verbatim.netty;

import io.verbatim.ConnectionRequest;
import io.verbatim.Listener;
import io.verbatim.Poller;
import io.verbatim.VerbsException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.util.LinkedHashSet;
import java.util.SequencedSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A server channel's listener and backlog. Like a kernel, it accepts connections before the channel asks for them. */
final class Acceptor extends Served {
    private static final Logger LOG = LoggerFactory.getLogger(Acceptor.class);

    private final RdmaServerSocketChannel channel;
    private final ServerConfig config;
    private final SharedDevice shared;
    private final Listener listener;
    /** Every connection that the channel has not taken. */
    private final Set<Endpoint> backlog = new LinkedHashSet<>();
    /** Those of them whose peers have greeted, oldest first. */
    private final SequencedSet<Endpoint> opened = new LinkedHashSet<>();
    private Poller.@Nullable Registration registration;
    private @Nullable VerbsException failure;

    Acceptor(RdmaServerSocketChannel channel, ServerConfig config, InetSocketAddress address) {
        this.channel = channel;
        this.config = config;
        shared = channel.loop().shared;
        listener = shared.device.listen(address, Math.max(1, config.getBacklog()));
        shared.retain();
    }

    InetSocketAddress address() {
        return listener.address();
    }

    @Nullable
    VerbsException failure() {
        return failure;
    }

    void attach(RdmaIoHandler loop) {
        join(loop);
        registration = loop.poller.register(listener, this::onRequest).onFailure(cause -> {
            failure = cause;
            wake();
        });
        backlog.forEach(this::watch);
    }

    void detach() {
        if (registration != null) {
            registration.cancel();
        }
        backlog.forEach(Endpoint::detach);
        leave();
    }

    boolean hasOpened() {
        return !opened.isEmpty();
    }

    /** The oldest connection, which is now the caller's and in no loop. */
    Endpoint take() {
        Endpoint oldest = opened.removeFirst();
        backlog.remove(oldest);
        oldest.detach();
        return oldest;
    }

    void close() {
        detach();
        listener.close();
        backlog.forEach(Endpoint::release);
        backlog.clear();
        opened.clear();
        shared.release();
    }

    @Override
    void serve() {
        channel.serve(this);
    }

    private void onRequest(ConnectionRequest request) {
        if (backlog.size() >= Math.max(1, config.getBacklog())) {
            refuse(request, "The server's backlog of " + backlog.size() + " connections is full.");
            return;
        }
        try {
            Endpoint endpoint = Endpoint.accept(shared, request, config.settings(), channel.connectTimeout());
            backlog.add(endpoint);
            watch(endpoint);
        } catch (ProtocolException | VerbsException refusal) {
            refuse(request, String.valueOf(refusal.getMessage()));
        }
    }

    /** Not an exception in the pipeline, at which Netty would stop accepting from everyone for a second. */
    private void refuse(ConnectionRequest request, String reason) {
        LOG.warn("Refused a connection from {} to {}: {}", request.peer(), address(), reason);
        try (request) {
            request.reject(reason);
        } catch (VerbsException answered) {
            LOG.debug("The peer was not told why", answered);
        }
    }

    private void watch(Endpoint endpoint) {
        endpoint.attach(channel.loop(), () -> {
            if (endpoint.wasOpened()) {
                opened.add(endpoint);
                wake();
            } else if (endpoint.isOver()) {
                LOG.debug("A connection from {} ended before it was open", endpoint.peer(), endpoint.failure());
                backlog.remove(endpoint);
                endpoint.release();
            }
        });
    }
}
