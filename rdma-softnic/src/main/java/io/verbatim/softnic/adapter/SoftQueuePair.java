package io.verbatim.softnic.adapter;

import io.verbatim.Access;
import io.verbatim.AsyncEvent;
import io.verbatim.Limit;
import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairChange.Attribute;
import io.verbatim.QueuePairState;
import io.verbatim.QueuePairType;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.softnic.adapter.Scheduler.Timer;
import io.verbatim.softnic.model.QueuePairModel;
import io.verbatim.spi.QueueOwner;
import io.verbatim.uverbs.VendorData;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import org.jspecify.annotations.Nullable;

/** A queue pair's state, and the parts that it joins: its model's rings, a requester, a responder and a channel. */
public final class SoftQueuePair {
    /** What a queue pair is made of. Its number is one that {@link Adapter#freeQueuePairNumber} could give. */
    public record Parts(int number, QueuePairType type, SoftCompletionQueue sendCompletions,
            SoftCompletionQueue receiveCompletions, @Nullable SoftSharedQueue sharedReceives, QueueOwner owner,
            QueuePairModel model) {
    }

    private static final AtomicReferenceFieldUpdater<SoftQueuePair, QueuePairState> STATE = AtomicReferenceFieldUpdater
            .newUpdater(SoftQueuePair.class, QueuePairState.class, "state");

    final SoftDomain domain;
    final Adapter adapter;
    final Parts parts;
    /** Changed only under the requester's or the responder's lock. */
    private volatile QueuePairState state = QueuePairState.RESET;
    private final QueuePairAttributes attributes = new QueuePairAttributes();
    private final Requester requester;
    private final Responder responder;
    private final Timer aftermath;
    private final Channel channel;
    private volatile @Nullable Runnable failureListener;

    SoftQueuePair(SoftDomain domain, Parts parts) {
        this.domain = domain;
        this.parts = parts;
        adapter = domain.adapter;
        requester = new Requester(this);
        responder = new Responder(this);
        aftermath = adapter.scheduler().newTimer(this::finishFailing);
        channel = adapter.link().attach(this);
    }

    public int number() {
        return parts.number;
    }

    public QueuePairType type() {
        return parts.type;
    }

    public QueuePairModel model() {
        return parts.model;
    }

    /** RESET once it is closed. */
    public QueuePairState state() {
        return state;
    }

    public QueuePairAttributes attributes() {
        return attributes;
    }

    public Requester requester() {
        return requester;
    }

    public Responder responder() {
        return responder;
    }

    public Channel channel() {
        return channel;
    }

    /** Tells its domain from every other of this process. */
    public long domainId() {
        return domain.id;
    }

    /** The region of its domain that has this key. It stays open while the caller holds either lock. */
    public @Nullable SoftRegion region(int key) {
        return adapter.keys.region(domain, key);
    }

    /** Whether its attributes and its device let the peer write, read or run atomics. */
    public boolean serves(Access right) {
        return attributes.allows(right) && (right == Access.REMOTE_WRITE
                || (attributes.responderDepth() > 0 && (right == Access.REMOTE_READ || adapter.servesAtomics)));
    }

    /** Sets what the device's thread runs, with no lock held, after the queue pair has entered ERROR. */
    public void whenFailed(@Nullable Runnable listener) {
        failureListener = listener;
    }

    /** Makes a transition. Which attributes go with it is for the caller to check. */
    public void modify(QueuePairChange change, VendorData data) {
        move(change, () -> parts.model.modify(change, data));
    }

    /** Makes a transition that no command asked for, and that the model therefore may not refuse. */
    public void modifyInKernel(QueuePairChange change) {
        move(change, () -> {
        });
    }

    private void move(QueuePairChange change, Runnable consent) {
        change.path().ifPresent(adapter::requireValid);
        adapter.requireWithin(Limit.INITIATOR_DEPTH, change.get(Attribute.INITIATOR_DEPTH));
        adapter.requireWithin(Limit.RESPONDER_DEPTH, change.get(Attribute.RESPONDER_DEPTH));
        synchronized (requester) {
            synchronized (responder) {
                QueuePairState from = state();
                requireTransition(from, change.state());
                consent.run();
                channel.changing(change.state());
                attributes.apply(change);
                state = change.state();
                if (change.state() == QueuePairState.RESET) {
                    discardWork();
                }
                channel.modified(change);
                requester.modified(from);
            }
            requester.resume();
        }
        if (change.state() == QueuePairState.ERROR && failureListener != null) {
            aftermath.runWithin(0);
        }
    }

    /** Afterwards its model is not called again, and its number is free. */
    public void close() {
        synchronized (requester) {
            synchronized (responder) {
                state = QueuePairState.RESET;
                discardWork();
                channel.close();
            }
        }
        failureListener = null;
        aftermath.cancel();
        parts.model.close();
        adapter.forget(this);
    }

    /**
     * Moves to ERROR, under the requester's or the responder's lock. The caller flushes its own side. The device's
     * thread sees to the other, whose lock the caller may not be allowed to take.
     *
     * @param event for a cause that no completion reports
     */
    public void fail(AsyncEvent.@Nullable Type event) {
        if (state() != QueuePairState.RESET) {
            channel.failing();
        }
        if (state() != QueuePairState.RESET && STATE.getAndSet(this, QueuePairState.ERROR) != QueuePairState.ERROR) {
            if (event != null) {
                raise(event);
            }
            aftermath.runWithin(0);
        }
    }

    /** A failed send ends a reliable connection; an unreliable queue pair goes on receiving. */
    void failSending() {
        QueuePairState from = state();
        if (type() == QueuePairType.RC) {
            fail(null);
        } else if (from != QueuePairState.ERROR) {
            STATE.compareAndSet(this, from, QueuePairState.SQE);
        }
    }

    /** The model threw on the data path. */
    void fault(RuntimeException fault) {
        adapter.reportFault("Queue pair 0x" + Integer.toHexString(number()), fault);
        fail(AsyncEvent.Type.QUEUE_PAIR_FATAL);
    }

    void raise(AsyncEvent.Type event) {
        parts.owner.raise(event);
    }

    /** The domain of the memory that its receives name. */
    SoftDomain receiveDomain() {
        return parts.sharedReceives == null ? domain : parts.sharedReceives.domain;
    }

    private void discardWork() {
        requester.reset();
        responder.reset();
    }

    private void finishFailing() {
        synchronized (requester) {
            requester.resume();
        }
        Runnable listener = failureListener;
        if (listener != null && state() == QueuePairState.ERROR) {
            listener.run();
        }
    }

    private void requireTransition(QueuePairState from, QueuePairState to) {
        boolean valid = switch (to) {
            case RESET, ERROR -> true;
            case INIT -> from == QueuePairState.RESET || from == QueuePairState.INIT;
            case RTR -> from == QueuePairState.INIT;
            case RTS -> from == QueuePairState.RTR || from == QueuePairState.RTS || from == QueuePairState.SQD
                    || from == QueuePairState.SQE;
            case SQD -> from == QueuePairState.RTS || from == QueuePairState.SQD;
            case SQE -> false;
        };
        if (!valid) {
            throw new VerbsException(Reason.INVALID_STATE, "Cannot move " + this + " from " + from + " to " + to
                    + ". To start again, move it to RESET.");
        }
    }

    @Override
    public String toString() {
        return "queue pair 0x" + Integer.toHexString(number()) + " of " + adapter;
    }
}
