package io.verbatim.cli.perf;

import io.verbatim.Completion;
import io.verbatim.CompletionHandler;
import io.verbatim.CompletionQueue;
import io.verbatim.Connection;
import io.verbatim.QueuePair;
import io.verbatim.SendRequest;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import java.time.Duration;

/** A connection whose completions are only counted, and the patience of the loops that spin on it. */
final class Channel implements CompletionHandler {
    private static final int POLL_LIMIT = 16;
    /** After so many looks in vain, a software device's thread or the peer may be waiting for this processor. */
    private static final int SPINS_PER_YIELD = 1024;
    /** Asking for a connection's state takes a lock and allocates, so only a long wait does it. */
    private static final Duration SUSPICIOUS = Duration.ofSeconds(1);

    final Connection connection;
    final QueuePair queuePair;
    long completed;
    long received;
    long receivedBytes;
    private final CompletionQueue completions;
    private final Duration timeout;
    private long waitingSince;

    Channel(Connection connection, Duration timeout) {
        this.connection = connection;
        this.timeout = timeout;
        queuePair = connection.queuePair();
        completions = queuePair.spec().sendCompletions();
    }

    @Override
    public void onCompletion(Completion completion) {
        if (!completion.isSuccess()) {
            fail(completion);
        } else if (completion.isReceive()) {
            received++;
            receivedBytes += completion.length();
        } else {
            completed++;
        }
    }

    int poll() {
        return completions.poll(this, POLL_LIMIT);
    }

    /** One turn of a wait, which counts its turns from 1. Throws if the wait has become hopeless. */
    void spin(long turn) throws InterruptedException {
        poll();
        if (turn % SPINS_PER_YIELD == 0) {
            pause(turn == SPINS_PER_YIELD);
        }
    }

    /** Like {@link #spin}, for a thread that has time. */
    void sleep(long turn) throws InterruptedException {
        pause(turn == 1);
        completions.await(this, SUSPICIOUS);
    }

    /** Waits for room if it must. */
    void post(SendRequest request) throws InterruptedException {
        for (long turn = 1; !queuePair.tryPostSend(request); turn++) {
            spin(turn);
        }
    }

    void awaitCompleted(long count) throws InterruptedException {
        for (long turn = 1; completed < count; turn++) {
            spin(turn);
        }
    }

    void awaitReceived(long count) throws InterruptedException {
        for (long turn = 1; received < count; turn++) {
            spin(turn);
        }
    }

    void resetCounts() {
        completed = 0;
        received = 0;
        receivedBytes = 0;
    }

    @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on the yield.
    private void pause(boolean first) throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        long now = System.nanoTime();
        if (first) {
            waitingSince = now;
        } else if (now - waitingSince >= SUSPICIOUS.toNanos()) {
            requireConnected();
            if (now - waitingSince >= timeout.toNanos()) {
                throw new VerbsException(Reason.TIMED_OUT, "The other side was silent for " + timeout.toSeconds()
                        + " seconds. Check that it runs, or raise --timeout.");
            }
        }
        Thread.yield();
    }

    private void fail(Completion completion) {
        // A flush only says that the connection is over; its end says why.
        requireConnected();
        completion.requireSuccess();
    }

    private void requireConnected() {
        if (connection.state() == Connection.State.ENDED) {
            throw connection.endCause().orElseThrow();
        }
    }
}
