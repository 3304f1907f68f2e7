package io.verbatim;

import io.verbatim.VerbsException.Reason;
import io.verbatim.observe.Jfr;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the core knows of a queue pair's state and first failure. Methods that call the driver run under the control
 * lock. Those named {@code on...} run under a provider's or a completion queue's lock, so they only take note.
 */
final class QueuePairControl {
    final Drain drain;
    private final QueuePair queuePair;
    private final AtomicReference<@Nullable VerbsException> failure = new AtomicReference<>();
    /** The last state seen. The device may have moved on, by an error or through a connection manager. */
    private volatile QueuePairState state = QueuePairState.RESET;
    private volatile boolean closed;
    private volatile @Nullable Connection connection;

    QueuePairControl(QueuePair queuePair) {
        this.queuePair = queuePair;
        drain = new Drain(queuePair);
    }

    void belongsTo(Connection owner) {
        connection = owner;
    }

    @Nullable
    VerbsException failure() {
        return failure.get();
    }

    /** A connection acts on its provider's report only when it is asked or watched, so this looks at the report too. */
    @Nullable
    VerbsException causeOfFlush() {
        VerbsException first = failure.get();
        Connection owner = connection;
        return first != null || owner == null ? first : owner.reportedEnd();
    }

    /** Whether every send gets a completion, signalled or not. */
    boolean isFlushing() {
        return state == QueuePairState.ERROR || state == QueuePairState.SQE;
    }

    VerbsException notSendable() {
        return notReady("send", "RTS. Connect it first.");
    }

    void requireReceivable() {
        if (closed || state == QueuePairState.RESET) {
            throw notReady("receive", "INIT or later. Call initialize() first.");
        }
        if (queuePair.sharedReceives != null) {
            throw Require.invalid("Cannot post a receive to " + queuePair + ": post it to its shared receive queue.");
        }
    }

    QueuePairState refresh() {
        return enter(queuePair.driver.state());
    }

    void modify(QueuePairChange change) {
        Transitions.check(queuePair, refresh(), change);
        switch (change.state()) {
            case RESET -> reset(change);
            case ERROR -> fail("The application moved " + queuePair + " to ERROR.");
            default -> {
                queuePair.driver.modify(change);
                if (state == QueuePairState.SQE) {
                    failure.set(null);
                }
                enter(change.state());
            }
        }
    }

    /** Moves to ERROR, with {@code why} as the cause unless there is an earlier one. */
    void fail(String why) {
        collectFailures();
        noteFailure(new VerbsException(Reason.DISCONNECTED, why));
        queuePair.driver.modify(QueuePairChange.to(QueuePairState.ERROR));
        enter(QueuePairState.ERROR);
        attend();
    }

    /** Looks for an error completion that has not been polled yet, where another thread may touch the queue. */
    void collectFailures() {
        if (failure.get() == null) {
            queuePair.layout.completionQueues().stream().filter(completions -> completions.buffer.hasLock())
                    .forEach(CompletionQueue::collect);
        }
    }

    /** The provider has moved the queue pair to ERROR. */
    void connectionEnded(VerbsException cause) {
        failure.compareAndSet(null, cause);
        enter(QueuePairState.ERROR);
    }

    void onFailure(Completion completion) {
        boolean onlySendsFail = queuePair.layout.type() != QueuePairType.RC && !completion.isReceive();
        if (state != QueuePairState.ERROR) {
            state = onlySendsFail ? QueuePairState.SQE : QueuePairState.ERROR;
        }
        if (completion.status() != CompletionStatus.WR_FLUSH_ERR) {
            Jfr.failed(completion);
            if (failure.get() == null) {
                VerbsException cause = completion.failure();
                noteFailure(completion.status() == CompletionStatus.RETRY_EXC_ERR ? Failures.lost(cause) : cause);
            }
        }
    }

    void onProbeCompleted(CompletionStatus status) {
        if (status != CompletionStatus.SUCCESS && status != CompletionStatus.WR_FLUSH_ERR) {
            noteFailure(new VerbsException(Reason.CONNECTION_LOST, "The keep-alive probe of " + queuePair
                    + " ended with " + status + ": " + status.meaning() + "."));
        }
    }

    void onEvent(AsyncEvent.Type type) {
        String what = switch (type) {
            case QUEUE_PAIR_FATAL -> "the device reported a fatal error";
            case QUEUE_PAIR_REQUEST_ERROR -> "the peer sent an invalid request";
            case QUEUE_PAIR_ACCESS_ERROR -> "the peer named memory that it may not access";
            default -> null;
        };
        if (what != null) {
            noteFailure(new VerbsException(Reason.REQUEST_FAILED, "The " + queuePair + " failed: " + what + "."));
        }
        queuePair.domain().device().raise(new AsyncEvent(type, queuePair, 0));
    }

    /** Asks for a call of {@link #attendNow} before the next completion is delivered. */
    void requestAttention() {
        queuePair.sends.needsAttention = true;
    }

    /** Does, on a polling thread that holds no lock, what the {@code on...} methods could not. */
    void attendNow() {
        queuePair.domain().device().control.run(this::attend);
    }

    void release() {
        try {
            keepSharedReceives();
        } finally {
            queuePair.layout.releaseCompletions();
            whileQueuesAreStill(() -> {
                closed = true;
                queuePair.sends.setSendable(false);
                queuePair.driver.close();
            });
            drain.end();
        }
    }

    private void attend() {
        queuePair.sends.needsAttention = false;
        Connection owner = connection;
        if (!closed) {
            drain.markEnd();
            if (owner != null) {
                owner.advance();
            }
        }
    }

    private void noteFailure(VerbsException cause) {
        Connection owner = connection;
        if (failure.compareAndSet(null, cause) && owner != null) {
            requestAttention();
            owner.signal.raise();
        }
    }

    private void reset(QueuePairChange change) {
        if (connection != null) {
            throw new VerbsException(Reason.INVALID_STATE, "Cannot reset " + queuePair + ": it belongs to a connection."
                    + " Close that, and make another.");
        }
        keepSharedReceives();
        whileQueuesAreStill(() -> {
            queuePair.driver.modify(change);
            queuePair.sends.reset();
            queuePair.receives.reset();
            failure.set(null);
            enter(QueuePairState.RESET);
        });
        drain.end();
    }

    /** A driver drops a queue pair's completions with it, but a shared queue's buffers must not be lost. */
    private void keepSharedReceives() {
        if (queuePair.sharedReceives != null && state != QueuePairState.RESET) {
            queuePair.driver.modify(QueuePairChange.to(QueuePairState.ERROR));
            queuePair.spec().receiveCompletions().collect();
        }
    }

    /** Runs an action that forgets all requests. The control lock keeps two such calls from crossing their locks. */
    private void whileQueuesAreStill(Runnable action) {
        List<CompletionQueue> completionQueues = queuePair.layout.completionQueues();
        List<QueueLock> locks =
                Stream.<QueueLock>concat(completionQueues.stream().map(completions -> completions.buffer),
                        Stream.of(queuePair.sends, queuePair.receives)).toList();
        locks.forEach(QueueLock::lock);
        try {
            completionQueues.forEach(completions -> completions.buffer.discardAllOf(queuePair));
            action.run();
        } finally {
            locks.reversed().forEach(QueueLock::unlock);
        }
    }

    private QueuePairState enter(QueuePairState next) {
        state = next;
        queuePair.sends.setSendable(!closed && next.compareTo(QueuePairState.RTS) >= 0);
        return next;
    }

    private VerbsException notReady(String kind, String remedy) {
        return closed
                ? Failures.closed(queuePair)
                : new VerbsException(Reason.INVALID_STATE, "Cannot post a " + kind + " to " + queuePair + ": it is in "
                        + state + ", and must be in " + remedy);
    }
}
