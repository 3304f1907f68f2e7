package io.verbatim;

import io.verbatim.VerbsException.Reason;
import io.verbatim.internal.CmEvents;
import io.verbatim.spi.ConnectionDriver;
import io.verbatim.spi.ConnectionEvents;
import io.verbatim.spi.QueuePairDriver;
import io.verbatim.spi.RequestDriver;
import java.net.InetSocketAddress;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A peer's wish to connect. Answer it once: prepare, accept or reject. Closing it unanswered rejects it.
 *
 * <p>Whoever took it from the listener owns it, and may answer later and on any thread. A second answer throws
 * {@code INVALID_STATE}.
 */
public final class ConnectionRequest implements AutoCloseable {
    private static final String NO_ANSWER = "The listening side closed the request.";

    private final Device device;
    private final RequestDriver driver;
    private final InetSocketAddress peer;
    private final byte[] privateData;
    /** Ties a request that the application holds to the device. Guarded by the control lock, like what follows. */
    private @Nullable Lifetime lifetime;
    /** A prepared connection will give the answer. */
    private boolean claimed;
    private boolean answered;

    ConnectionRequest(Device device, RequestDriver driver) {
        this.device = device;
        this.driver = driver;
        peer = driver.peer();
        privateData = driver.privateData();
    }

    /** The device that it arrived on. */
    public Device device() {
        return device;
    }

    public InetSocketAddress peer() {
        return peer;
    }

    /** What the peer sent. InfiniBand and RoCE pad it with zeros, so a message must carry its own length. */
    public byte[] privateData() {
        return privateData.clone();
    }

    /** Like {@link #prepare(ProtectionDomain, QueuePairSpec, ConnectionOptions)}, with the default options. */
    public Connection prepare(ProtectionDomain domain, QueuePairSpec spec) {
        return prepare(domain, spec, ConnectionOptions.defaults());
    }

    /**
     * Makes the connection and its queue pair without answering yet, so that receives can be posted first. Go on with
     * {@link Connection#start()} or {@link Connection#establish()}. If this throws, the request is still unanswered.
     */
    public Connection prepare(ProtectionDomain domain, QueuePairSpec spec, ConnectionOptions options) {
        device.requireOwn(domain, domain.device());
        device.requireWithin(Limit.ACCEPT_DATA_BYTES, "The private data's length", options.privateData().length);
        return domain.lifetime.call(() -> {
            requireUnanswered();
            Connection connection = new Connection(domain, spec, options, peer, this);
            claimed = true;
            return connection;
        });
    }

    /** Accepts with the default options. */
    public Connection accept(ProtectionDomain domain, QueuePairSpec spec) throws InterruptedException {
        return accept(domain, spec, ConnectionOptions.defaults());
    }

    /** Accepts and waits ({@code rdma_accept}). A failure leaves no connection or queue pair open. */
    public Connection accept(ProtectionDomain domain, QueuePairSpec spec, ConnectionOptions options)
            throws InterruptedException {
        return prepare(domain, spec, options).establishOrClose();
    }

    /** Refuses ({@code rdma_reject}). The peer gets the reason as UTF-8, cut to {@link Limit#REJECT_DATA_BYTES}. */
    public void reject(String reason) {
        device.lifetime.run(() -> {
            requireUnanswered();
            rejectUnlessAnswered(reason);
        });
    }

    /**
     * Refuses with data for the peer's {@link VerbsException#rejection()}. More than {@link Limit#REJECT_DATA_BYTES}
     * throws {@code INVALID_ARGUMENT}, and leaves the request unanswered.
     */
    public void reject(byte[] data) {
        device.requireWithin(Limit.REJECT_DATA_BYTES, "The private data's length", data.length);
        device.lifetime.run(() -> {
            requireUnanswered();
            markAnswered();
            driver.reject(data.clone());
        });
    }

    @Override
    public void close() {
        device.control.run(() -> {
            if (!claimed) {
                rejectUnlessAnswered(NO_ANSWER);
            }
        });
    }

    @Override
    public String toString() {
        return "the connection request from " + CmEvents.describe(peer);
    }

    /** Called as the application takes it from the listener. */
    ConnectionRequest handedOut() {
        device.lifetime.run(() -> lifetime = device.lifetime.dependent(this, Lifetime.Stage.LISTENER, this::close));
        return this;
    }

    /** Rejects it if the handler throws without an answer, so that the peer need not wait for its timeout. */
    void handTo(Consumer<ConnectionRequest> handler) {
        try {
            handler.accept(handedOut());
        } catch (RuntimeException | Error failure) {
            close();
            throw failure;
        }
    }

    ConnectionDriver acceptWith(QueuePairDriver queuePair, ConnectionOptions options, ConnectionEvents events) {
        markAnswered();
        return driver.accept(queuePair, options, events);
    }

    void rejectUnlessAnswered(String reason) {
        if (!answered) {
            markAnswered();
            driver.reject(RejectReason.encode(reason, (int) device.capabilities().limit(Limit.REJECT_DATA_BYTES)));
        }
    }

    private void markAnswered() {
        answered = true;
        if (lifetime != null) {
            lifetime.close();
        }
    }

    private void requireUnanswered() {
        if (claimed || answered) {
            throw new VerbsException(Reason.INVALID_STATE, "Cannot answer " + this + " twice.");
        }
    }
}
