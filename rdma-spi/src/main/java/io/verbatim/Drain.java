package io.verbatim;

import io.verbatim.VerbsException.Reason;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Gets every outstanding id of a queue pair back. A device flushes what it has not finished, but says nothing of an
 * unsignalled send that succeeded. So if the newest send is unsignalled, a probe is posted behind it, whose flush shows
 * that everything before it is over. Everything but {@link #await} runs under the control lock.
 */
final class Drain {
    private final QueuePair queuePair;
    private boolean endUnmarked;
    private @Nullable AddressHandle probeDestination;

    Drain(QueuePair queuePair) {
        this.queuePair = queuePair;
    }

    void start() {
        if (queuePair.sends.isDraining()) {
            return;
        }
        queuePair.sends.setDraining(true);
        if (queuePair.control.refresh() != QueuePairState.RESET) {
            endUnmarked = true;
            queuePair.control.fail("The application drained " + queuePair + ".");
        }
    }

    /** Posts the probe if one is needed. A full queue has a signalled request, on whose completion this runs again. */
    void markEnd() {
        if (!endUnmarked) {
            return;
        }
        // Asked for first, lest that completion be delivered between the failed attempt and the request.
        queuePair.control.requestAttention();
        if (!queuePair.sends.endsUnsignaled() || queuePair.sends.tryProbe(probe())) {
            endUnmarked = false;
        }
    }

    boolean isFinished() {
        return queuePair.sends.isDraining() && unfinishedQueue().isEmpty();
    }

    void await(CompletionHandler handler, Duration timeout) throws InterruptedException {
        long deadline = Deadline.after(timeout);
        while (true) {
            CompletionQueue completions = queuePair.lifetime.call(this::unfinishedQueue).orElse(null);
            if (completions == null) {
                return;
            }
            // A probe's completion, or one that another thread takes, ends no wait; so look again at short intervals.
            long nextLook = Math.min(deadline, Deadline.now() + CompletionQueue.BUSY_RETRY_NANOS);
            int delivered = completions.awaitOnce(handler, completions.capacity(), nextLook);
            if (delivered > 0 && queuePair.lifetime.isClosed()) {
                return;
            }
            if (delivered == 0 && Deadline.passed(deadline) && !queuePair.isDrained()) {
                throw new VerbsException(Reason.TIMED_OUT, "The device did not flush " + queuePair + " within "
                        + timeout.toMillis() + " ms. Wait longer, or close it.");
            }
        }
    }

    /** The queue pair has been reset or closed. */
    void end() {
        queuePair.sends.setDraining(false);
        endUnmarked = false;
        if (probeDestination != null) {
            probeDestination.close();
            probeDestination = null;
        }
    }

    private Optional<CompletionQueue> unfinishedQueue() {
        markEnd();
        return queuePair.layout.completionQueues().stream().filter(this::isUnfinished).findFirst();
    }

    private boolean isUnfinished(CompletionQueue completions) {
        QueuePairSpec spec = queuePair.spec();
        completions.buffer.lock();
        try {
            return completions.buffer.holdsAnyOf(queuePair)
                    || (completions.equals(spec.sendCompletions()) && queuePair.sends.outstandingRequests() > 0)
                    || (completions.equals(spec.receiveCompletions()) && queuePair.receives.outstanding() > 0);
        } finally {
            completions.buffer.unlock();
        }
    }

    /** It is flushed, never sent, but a driver must be able to encode it. */
    private SendRequest probe() {
        SendRequest probe = new SendRequest().send();
        AddressVector path = queuePair.sends.lastPath();
        if (path == null) {
            return probe;
        }
        if (probeDestination == null) {
            probeDestination = queuePair.domain().createAddressHandle(path);
        }
        return probe.to(probeDestination, queuePair.number(), 0);
    }
}
