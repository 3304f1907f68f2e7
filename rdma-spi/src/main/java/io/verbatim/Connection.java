package io.verbatim;

import io.verbatim.VerbsException.Reason;
import io.verbatim.internal.CmEvents;
import io.verbatim.observe.Jfr;
import io.verbatim.spi.ConnectionDriver;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * One end of a managed RC connection ({@code rdma_cm_id}), from {@link ProtectionDomain#prepare} or
 * {@link ConnectionRequest#prepare}. It owns its queue pair. When it ends, the queue pair is in ERROR, and outstanding
 * requests are flushed.
 *
 * <p>No thread keeps its time: deadlines and keep-alive take effect while a thread waits on it, a {@link Poller}
 * watches it, or its state is asked for.
 *
 * <p>The caller closes it, also after it has ended; closing its domain does so too. Thread-safe, unless its queue pair
 * is without locks. An attempt ends with a cause such as {@code REJECTED}, {@code UNREACHABLE} or {@code TIMED_OUT},
 * and an established connection with {@code DISCONNECTED}, {@code CONNECTION_LOST} or {@code REQUEST_FAILED}. To get
 * from a completion to its connection, {@link QueuePair#attach attach} it, or an object that holds it.
 */
public final class Connection implements AutoCloseable {
    /** The stages, in order. Any may be followed by {@link #ENDED}. */
    public enum State {
        PREPARED, CONNECTING, ESTABLISHED, DISCONNECTING, ENDED
    }

    final Signal signal = new Signal();
    /** Whether a poller has told its handler so. */
    final AtomicBoolean establishedTold = new AtomicBoolean();
    final AtomicBoolean endTold = new AtomicBoolean();
    private final ControlLock control;
    private final Lifetime lifetime;
    private final QueuePair queuePair;
    private final ConnectionOptions options;
    private final InetSocketAddress peer;
    private final @Nullable ConnectionRequest request;
    private final ConnectionReports reports;
    // Written under the control lock.
    private @Nullable ConnectionDriver driver;
    private long startedAt;
    private volatile State state = State.PREPARED;
    private volatile boolean wasEstablished;
    private volatile @Nullable VerbsException cause;
    private volatile long due = Deadline.NEVER;

    /** @param request the request to accept, or null to connect */
    Connection(ProtectionDomain domain, QueuePairSpec spec, ConnectionOptions options, InetSocketAddress peer,
            @Nullable ConnectionRequest request) {
        if (spec.type() != QueuePairType.RC) {
            throw Require.invalid("Connections are for RC queue pairs, not " + spec.type() + ". Use createQueuePair.");
        }
        this.options = options.withReadDepth(UsualChanges.readDepth(domain.device(), options));
        this.peer = peer;
        this.request = request;
        control = domain.device().control;
        reports = new ConnectionReports(peer, signal);
        queuePair = new QueuePair(domain, spec, options.keepAlive().isPresent());
        try {
            queuePair.initialize();
        } catch (RuntimeException failure) {
            queuePair.close();
            throw failure;
        }
        lifetime = queuePair.lifetime.dependent(this, Lifetime.Stage.CONNECTION, this::release);
        queuePair.control.belongsTo(this);
    }

    /** It takes receives at once, and sends when the connection is established. */
    public QueuePair queuePair() {
        return queuePair;
    }

    public InetSocketAddress peer() {
        return peer;
    }

    /** The wildcard address until the provider has chosen one. */
    public InetSocketAddress localAddress() {
        return lifetime.call(() -> driver == null ? new InetSocketAddress(0) : driver.localAddress());
    }

    /**
     * What the peer sent when it connected, accepted or rejected; empty until then. InfiniBand and RoCE pad it with
     * zeros, so a message must carry its own length.
     */
    public byte[] privateData() {
        return request == null ? reports.privateData() : request.privateData();
    }

    public State state() {
        advance();
        return state;
    }

    /** Why it ended: the first cause, whose reason is {@code DISCONNECTED} for an orderly end. Empty until then. */
    public Optional<VerbsException> endCause() {
        return state() == State.ENDED ? Optional.ofNullable(cause) : Optional.empty();
    }

    /** Starts connecting or accepting, without waiting. A failure to connect is not thrown: it ends the connection. */
    public void start() {
        lifetime.run(() -> {
            if (state != State.PREPARED) {
                throw new VerbsException(Reason.INVALID_STATE, "Cannot start " + this + ": it is " + state + ".");
            }
            startedAt = System.nanoTime();
            enter(State.CONNECTING, options.timeout());
            try {
                driver = request == null
                        ? queuePair.domain().device().driver.connect(queuePair.driver, peer, options, reports)
                        : request.acceptWith(queuePair.driver, options, reports);
            } catch (VerbsException failure) {
                end(failure);
            }
        });
    }

    /** Starts unless that has been done, and waits until it is established. Throws the cause if it never is. */
    public void establish() throws InterruptedException {
        control.run(() -> {
            if (state == State.PREPARED) {
                start();
            }
        });
        awaitState(State.ESTABLISHED, Deadline.NEVER);
        if (!wasEstablished) {
            throw Failures.again(Objects.requireNonNull(cause));
        }
    }

    /** Starts an orderly end, without waiting ({@code rdma_disconnect}). Sends that are under way may be flushed. */
    public void startDisconnect() {
        control.run(() -> {
            VerbsException local = new VerbsException(Reason.DISCONNECTED, "This side ended " + this + ".");
            if (state() == State.ESTABLISHED) {
                cause = local;
                enter(State.DISCONNECTING, options.timeout());
                failQueuePair(local);
            } else if (state != State.DISCONNECTING) {
                end(local);
            }
        });
    }

    /** Calls {@link #startDisconnect()}, and waits until the peer has answered or the options' timeout has passed. */
    public void disconnect() throws InterruptedException {
        startDisconnect();
        awaitState(State.ENDED, Deadline.NEVER);
    }

    /** Returns {@link #endCause()}, which is empty if it did not end in time. */
    public Optional<VerbsException> awaitEnd(Duration timeout) throws InterruptedException {
        awaitState(State.ENDED, Deadline.after(timeout));
        return endCause();
    }

    /** Ends the connection without waiting for the peer, and closes its queue pair. */
    @Override
    public void close() {
        queuePair.close();
    }

    @Override
    public String toString() {
        return "the connection " + (request == null ? "to " : "from ") + CmEvents.describe(peer);
    }

    Connection establishOrClose() throws InterruptedException {
        try {
            establish();
            return this;
        } catch (InterruptedException | RuntimeException failure) {
            close();
            throw failure;
        }
    }

    @Nullable
    VerbsException reportedEnd() {
        return reports.end();
    }

    boolean wasEstablished() {
        return wasEstablished;
    }

    /** When {@link #advance} has something to do even if nothing is reported. */
    long due() {
        return due;
    }

    /** Acts on what the provider has reported and on the time. */
    void advance() {
        control.run(() -> {
            if (state == State.CONNECTING && reports.isEstablished()) {
                wasEstablished = true;
                Jfr.established(this, request != null, reports.establishedAt() - startedAt);
                enter(State.ESTABLISHED, options.keepAlive().orElse(null));
            }
            if (state == State.ENDED) {
                return;
            }
            VerbsException reported = reports.end();
            boolean late = Deadline.passed(due);
            if (state == State.ESTABLISHED && (reported != null || late)) {
                // A request that failed here may be why the peer hung up.
                queuePair.control.collectFailures();
            }
            VerbsException failure = state == State.DISCONNECTING ? null : queuePair.control.failure();
            if (failure != null) {
                end(failure);
            } else if (reported != null) {
                end(reported);
            } else if (late) {
                onTime();
            }
        });
    }

    private void onTime() {
        if (state == State.ESTABLISHED) {
            due = Deadline.after(options.keepAlive().orElseThrow());
            // While a signalled request is outstanding, its own retries test the peer.
            if (!queuePair.sends.awaitsCompletion()) {
                queuePair.sends.tryProbe(new SendRequest().write());
            }
        } else {
            end(new VerbsException(Reason.TIMED_OUT, "The peer did not answer " + this + " within "
                    + options.timeout().toMillis() + " ms. Check that it runs and answers its listener's requests, or"
                    + " raise the timeout."));
        }
    }

    private void end(VerbsException newCause) {
        if (state == State.ENDED) {
            return;
        }
        boolean peerTold = state == State.DISCONNECTING;
        if (cause == null) {
            cause = newCause;
        }
        Jfr.ended(this, request != null, wasEstablished, cause);
        try {
            if (!peerTold) {
                failQueuePair(newCause);
            }
        } finally {
            enter(State.ENDED, null);
        }
    }

    private void failQueuePair(VerbsException why) {
        queuePair.control.connectionEnded(why);
        if (driver == null) {
            queuePair.driver.modify(QueuePairChange.to(QueuePairState.ERROR));
            if (request != null) {
                request.rejectUnlessAnswered("The listening side gave the connection up.");
            }
        } else if (reports.end() == null) {
            driver.disconnect();
        }
    }

    private void enter(State next, @Nullable Duration timer) {
        due = timer == null ? Deadline.NEVER : Deadline.after(timer);
        state = next;
        signal.raise();
    }

    private void awaitState(State least, long deadline) throws InterruptedException {
        while (true) {
            long seen = signal.generation();
            if (state().compareTo(least) >= 0 || Deadline.passed(deadline)) {
                return;
            }
            signal.await(seen, Math.min(deadline, due));
        }
    }

    private void release() {
        try {
            advance();
            end(new VerbsException(Reason.CLOSED, "This side closed " + this + "."));
        } finally {
            if (driver != null) {
                driver.close();
            }
        }
    }
}
