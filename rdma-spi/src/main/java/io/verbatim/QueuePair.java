package io.verbatim;

import io.verbatim.spi.QueuePairDriver;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * A send queue and a receive queue ({@code ibv_qp}). Get one from a {@link Connection}, or from
 * {@link ProtectionDomain#createQueuePair} to connect it by hand.
 *
 * <p>Posting allocates nothing. A batch rings one doorbell and is posted whole or not at all. Closing drops the
 * completions that have not been delivered; {@link #drain} first to get every id back.
 *
 * <p>Its connection owns it, or else its domain. Thread-safe, unless made {@link QueuePairSpec#withoutLocks() without
 * locks}. A post that is refused throws and changes nothing: {@code INVALID_ARGUMENT} or {@code UNSUPPORTED} for the
 * request, {@code INVALID_STATE} or {@code CLOSED} for the queue pair, or {@code QUEUE_FULL}. What goes wrong later
 * arrives as a completion.
 */
public final class QueuePair implements AutoCloseable {
    final QueuePairDriver driver;
    final QueuePairLayout layout;
    final Lifetime lifetime;
    final SendQueue sends;
    final ReceiveQueue receives;
    final @Nullable SharedReceiveQueue sharedReceives;
    final QueuePairControl control;
    private final ProtectionDomain domain;
    private final int number;
    private final int firstSequence = ThreadLocalRandom.current().nextInt(QueuePairChange.MAX_24_BITS);
    private volatile @Nullable Object attachment;

    QueuePair(ProtectionDomain domain, QueuePairSpec spec, boolean keepAlive) {
        this.domain = domain;
        layout = QueuePairLayout.of(domain, spec, keepAlive);
        sharedReceives = spec.sharedReceives().orElse(null);
        control = new QueuePairControl(this);
        SendRules rules = new SendRules(domain, layout,
                spec.type() == QueuePairType.UD ? domain.device().defaultPort().activeMtu() : 0);
        layout.reserveCompletions();
        try {
            sends = new SendQueue(this, layout, rules, owner -> domain.driver.createQueuePair(layout.setupFor(owner)));
        } catch (RuntimeException failure) {
            layout.releaseCompletions();
            throw failure;
        }
        driver = sends.driver;
        number = driver.number();
        receives = new ReceiveQueue(this, driver, layout);
        lifetime = domain.lifetime.dependent(this, Lifetime.Stage.QUEUE_PAIR, control::release);
        layout.completionQueues().forEach(completions -> lifetime.alsoWithin(completions.lifetime));
        spec.sharedReceives().ifPresent(shared -> lifetime.alsoWithin(shared.lifetime));
    }

    /** {@code ibv_post_send}. Throws with the reason {@code QUEUE_FULL} if there is no room. */
    public void postSend(SendRequest request) {
        if (!tryPostSend(request)) {
            throw Batches.full("send", this, 1, freeSendSlots());
        }
    }

    /** Posts the first {@code count} requests, all or none. */
    public void postSend(SendRequest[] requests, int count) {
        if (!tryPostSend(requests, count)) {
            throw Batches.full("send", this, count, freeSendSlots());
        }
    }

    /** Returns false, with nothing posted, if there is no room until a completion has been polled. */
    @CheckReturnValue
    public boolean tryPostSend(SendRequest request) {
        return sends.tryPost(request);
    }

    /** Returns false, with nothing posted, if there is no room for all until completions have been polled. */
    @CheckReturnValue
    public boolean tryPostSend(SendRequest[] requests, int count) {
        return sends.tryPost(requests, count);
    }

    /** {@code ibv_post_recv}, from INIT on. Throws with the reason {@code QUEUE_FULL} if there is no room. */
    public void postReceive(ReceiveRequest request) {
        if (!tryPostReceive(request)) {
            throw Batches.full("receive", this, 1, 0);
        }
    }

    /** Posts the first {@code count} requests, all or none. */
    public void postReceive(ReceiveRequest[] requests, int count) {
        if (!tryPostReceive(requests, count)) {
            throw Batches.full("receive", this, count, freeReceiveSlots());
        }
    }

    /** Returns false, with nothing posted, if there is no room. */
    @CheckReturnValue
    public boolean tryPostReceive(ReceiveRequest request) {
        return receives.tryPost(request);
    }

    /** Returns false, with nothing posted, if there is no room for all. */
    @CheckReturnValue
    public boolean tryPostReceive(ReceiveRequest[] requests, int count) {
        return receives.tryPost(requests, count);
    }

    /** A slot is freed when its request's completion, or a later one of the send queue, is polled. */
    public int freeSendSlots() {
        return sends.freeSlots();
    }

    public int freeReceiveSlots() {
        return receives.freeSlots();
    }

    public int number() {
        return number;
    }

    public ProtectionDomain domain() {
        return domain;
    }

    public QueuePairSpec spec() {
        return layout.spec();
    }

    /** The operations that may be posted. */
    public Set<Operation> operations() {
        return layout.operations();
    }

    /** Keeps any object with the queue pair; each of its completions gives it back. */
    public void attach(@Nullable Object object) {
        attachment = object;
    }

    public @Nullable Object attachment() {
        return attachment;
    }

    /** The state that the device has now ({@code ibv_query_qp}). */
    public QueuePairState state() {
        return lifetime.call(control::refresh);
    }

    /**
     * {@code ibv_modify_qp}. A refusal lists the attributes that are missing or not allowed. A move to RESET forgets
     * the outstanding requests and their completions, and is not for the queue pair of a {@link Connection}.
     */
    public void modify(QueuePairChange change) {
        lifetime.run(() -> control.modify(change));
    }

    /** What a peer needs for {@link #connectTo}, or to send datagrams here. It names the default port. */
    public QueuePairAddress address() {
        lifetime.requireOpen();
        LocalPort local = domain.device().localPort;
        Port port = local.activePort();
        return QueuePairAddress.of(local.gid(port, null).gid(), port.lid(), number, firstSequence, port.activeMtu());
    }

    /** Moves an RC or UC queue pair to INIT on the default port, so that receives can be posted before it connects. */
    public void initialize() {
        requireDatagram(false);
        modify(UsualChanges.initConnected(domain.device(), layout.type()));
    }

    /** Like {@link #connectTo(QueuePairAddress, ConnectionOptions)}, with the default options. */
    public void connectTo(QueuePairAddress remote) {
        connectTo(remote, ConnectionOptions.defaults());
    }

    /**
     * Moves an RC or UC queue pair from RESET or INIT to RTS. The peer does the same with this one's {@link #address()}
     * before either sends. Only the options' retries, timers and read depth apply.
     */
    public void connectTo(QueuePairAddress remote, ConnectionOptions options) {
        requireDatagram(false);
        domain.device().require(Feature.MANUAL_CONNECTION);
        lifetime.run(() -> {
            if (state() == QueuePairState.RESET) {
                initialize();
            }
            UsualChanges.connect(domain.device(), layout.type(), address(), remote, options).forEach(this::modify);
        });
    }

    /** Moves a UD queue pair from RESET to RTS on the default port. It takes datagrams that carry that key. */
    public void activate(int queueKey) {
        requireDatagram(true);
        lifetime.run(() -> UsualChanges.activateDatagrams(domain.device(), queueKey, firstSequence)
                .forEach(this::modify));
    }

    /** What first failed the queue pair, as far as polled completions and events have shown. */
    public Optional<VerbsException> failure() {
        return Optional.ofNullable(control.failure());
    }

    /**
     * Fails the queue pair, without waiting. Each outstanding request then reaches its completion queue's handler
     * exactly once, unsignalled ones too: flushed, or with the result that it already had. Receives of a shared queue
     * are not the queue pair's, and stay posted. A connection ends.
     */
    public void startDrain() {
        lifetime.run(control.drain::start);
    }

    /** Whether a drain has begun and has handed back every request. It is true in the handler of the last one. */
    public boolean isDrained() {
        return lifetime.call(control.drain::isFinished);
    }

    /**
     * Calls {@link #startDrain()}, and polls until {@link #isDrained()}. The handler also gets the completions of other
     * queue pairs that share the completion queues. Throws with the reason {@code TIMED_OUT} if it takes longer.
     */
    public void drain(CompletionHandler handler, Duration timeout) throws InterruptedException {
        startDrain();
        control.drain.await(handler, timeout);
    }

    /** The vendor's own verbs of that type, if this queue pair has them. */
    public <T> Optional<T> extension(Class<T> type) {
        return lifetime.call(() -> driver.extension(type));
    }

    /** {@code ibv_destroy_qp}. It closes the queue pair's connection too. */
    @Override
    public void close() {
        lifetime.close();
    }

    @Override
    public String toString() {
        return "queue pair 0x" + Integer.toHexString(number) + " of " + domain.device();
    }

    private void requireDatagram(boolean wanted) {
        if ((layout.type() == QueuePairType.UD) != wanted) {
            throw Require.invalid("This is a " + layout.type() + " queue pair: bring it up with "
                    + (wanted ? "connectTo." : "activate."));
        }
    }
}
