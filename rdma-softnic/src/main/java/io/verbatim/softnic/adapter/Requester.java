package io.verbatim.softnic.adapter;

import io.verbatim.AsyncEvent;
import io.verbatim.CompletionStatus;
import io.verbatim.QueuePairState;
import io.verbatim.QueuePairType;
import io.verbatim.softnic.fault.Injector;
import io.verbatim.softnic.model.QueuePairModel;
import org.jspecify.annotations.Nullable;

/**
 * The sending half of a queue pair: fetches requests, offers them to the link in order, and completes them in order.
 *
 * <p>Its monitor is its lock. A link holds it for every call but {@link #ring}, as it does inside
 * {@link Channel#transmit}, and may hold no responder's lock when it takes it.
 */
public final class Requester {
    /** Far more than a ring holds: it ends the doorbell of a broken ring that always looks valid. */
    private static final int MOST_FETCHES = 1 << 22;

    private final SoftQueuePair queuePair;
    private final QueuePairModel rings;
    private final Backlog backlog = new Backlog();
    private final Express express;
    private final Retries retries;
    private final Injector injector;
    private final OwnMemory memory;
    private final Completions completions;
    private int fetchesInFlight;
    private boolean advancing;
    private boolean ringing;
    private boolean gathering;
    private boolean draining;

    Requester(SoftQueuePair queuePair) {
        this.queuePair = queuePair;
        memory = new OwnMemory(queuePair.domain, this);
        completions = new Completions(queuePair);
        rings = queuePair.parts.model();
        injector = queuePair.adapter.injector();
        retries = new Retries(queuePair, this::onTimer);
        express = new Express(queuePair, this, backlog, retries, memory.accessor, completions);
    }

    /** The send doorbell. */
    public synchronized void ring() {
        if (queuePair.state() == QueuePairState.RESET) {
            return;
        }
        ringing = true;
        try {
            for (int i = 0; i < MOST_FETCHES; i++) {
                SendEntry request = backlog.blank();
                if (!fetch(request)) {
                    break;
                }
                if (!express.writeAtOnce(request)) {
                    request.stageWord();
                    backlog.append();
                    resume();
                }
            }
        } finally {
            ringing = false;
        }
        if (gathering) {
            resume();
        }
    }

    /** Within {@link Channel#transmit}: asks for {@link Channel#sendGathered} once nothing more can be offered. */
    public void gather() {
        gathering = true;
    }

    public Express express() {
        return express;
    }

    /** Does all that can be done now. A link calls it when it has room again. */
    public void resume() {
        if (advancing) {
            return;
        }
        advancing = true;
        try {
            boolean more;
            do {
                more = step() || sendGathered();
            } while (more);
        } finally {
            advancing = false;
        }
        if (backlog.hasStarted()) {
            if (queuePair.type() == QueuePairType.RC && !gathering) {
                retries.expectAnswer();
            }
        } else if (draining && queuePair.state() == QueuePairState.SQD) {
            draining = false;
            queuePair.raise(AsyncEvent.Type.SEND_QUEUE_DRAINED);
        }
    }

    /** See {@link OwnMemory#buffersOf}. */
    public @Nullable Buffers buffersOf(SendEntry request, long from, long length) {
        return memory.buffersOf(request, from, length);
    }

    /** The region of a request that has one buffer, once {@link #buffersOf} has accepted that; else null. */
    public @Nullable SoftRegion regionOf(SendEntry request) {
        return request.soleRegion(queuePair.domain);
    }

    /** Stores what an atomic's target held; false means the same as null from {@link #buffersOf}. */
    public boolean deliverAtomic(SendEntry request, long original) {
        return memory.deliverAtomic(request, original);
    }

    /** The request that the next answer is about, if any: the oldest, once the link has been offered it. */
    public @Nullable SendEntry oldestSent() {
        SendEntry oldest = backlog.oldest();
        return oldest != null && oldest.started && oldest.status == CompletionStatus.SUCCESS ? oldest : null;
    }

    /**
     * Completes the requests up to and including this one. Reads and atomics among them must have their data. On UC and
     * UD, a link acknowledges a request itself once it has left.
     */
    public void acknowledge(long sequence) {
        retire(sequence);
        resume();
    }

    /** The peer took part of a request: restarts the timeout and refills the retry budgets. */
    public void progressed() {
        retries.progressed();
        resume();
    }

    /** The peer refused this request for good, and so took those before it. */
    public void refused(long sequence, CompletionStatus status) {
        SendEntry request = retireBefore(sequence);
        if (request != null) {
            queuePair.adapter.count(Counter.NAKS_RECEIVED);
            failOldest(request, status);
        }
        resume();
    }

    /** The peer had no receive for this request, and took those before it. */
    public void receiverNotReady(long sequence, int timerCode) {
        SendEntry request = retireBefore(sequence);
        if (request != null && !retries.isPaused()) {
            queuePair.adapter.count(Counter.RNR_NAKS_RECEIVED);
            if (retries.spendRnrRetry(timerCode)) {
                goBack();
            } else {
                failOldest(request, CompletionStatus.RNR_RETRY_EXC_ERR);
            }
        }
        resume();
    }

    /** The peer missed something: offers every unacknowledged request again, at the cost of one retry. */
    public void retry() {
        SendEntry oldest = backlog.oldest();
        if (oldest != null && oldest.started && !retries.isPaused()) {
            if (retries.spendRetry()) {
                queuePair.adapter.count(Counter.RETRIES);
                goBack();
            } else {
                failOldest(oldest, CompletionStatus.RETRY_EXC_ERR);
            }
        }
        resume();
    }

    /** A fault on this side: the request fails once those before it have completed, and no later one is offered. */
    public void abandon(SendEntry request, CompletionStatus status) {
        request.status = status;
        SendEntry unsent = backlog.unsent();
        if (unsent == null || !unsent.started || unsent.sequence > request.sequence) {
            backlog.continueFrom(request);
        }
        resume();
    }

    /** Follows a change that the queue pair has made. */
    void modified(QueuePairState from) {
        draining = queuePair.state() == QueuePairState.SQD && (draining || from == QueuePairState.RTS);
    }

    /** Drops all requests without completing them. */
    void reset() {
        queuePair.channel().rewind();
        backlog.reset();
        retries.stop();
        fetchesInFlight = 0;
    }

    void awaitAccess() {
        memory.accessor.awaitAccess();
    }

    synchronized void publishCounts() {
        express.publishCounts();
        completions.publishCounts();
    }

    private boolean fetch(SendEntry request) {
        try {
            if (!rings.fetchSend(request)) {
                return false;
            }
        } catch (RuntimeException fault) {
            queuePair.fault(fault);
            resume();
            return false;
        }
        request.fetched();
        if (injector.isOn()) {
            injector.requests().posted(queuePair, request);
        }
        return true;
    }

    /** Returns whether there may be more to do. */
    private boolean step() {
        QueuePairState state = queuePair.state();
        if (state == QueuePairState.ERROR || state == QueuePairState.SQE) {
            flush();
            return false;
        }
        SendEntry request = backlog.unsent();
        if (request == null || retries.isPaused()
                || !(state == QueuePairState.RTS || (state == QueuePairState.SQD && request.started))) {
            return false;
        }
        if (!request.started && request.status == CompletionStatus.SUCCESS) {
            request.fail(SendRules.check(queuePair, request));
        }
        if (request.status != CompletionStatus.SUCCESS || request.isLocal()) {
            return finishWithoutLink(request);
        }
        Express.Turn turn = request.started ? Express.Turn.LINK : express.offer(request);
        if (turn != Express.Turn.LINK) {
            return turn == Express.Turn.TAKEN;
        }
        if (!request.started && !start(request)) {
            return false;
        }
        // The link may complete the request, or go back, before it returns.
        backlog.continueAfter(request);
        boolean taken = injector.isOn()
                ? injector.requests().transmit(queuePair, request)
                : queuePair.channel().transmit(request);
        if (!taken) {
            backlog.continueFrom(request);
            return false;
        }
        return true;
    }

    private boolean sendGathered() {
        if (!gathering || ringing) {
            return false;
        }
        gathering = false;
        queuePair.channel().sendGathered();
        return true;
    }

    private boolean start(SendEntry request) {
        if (request.fenced && fetchesInFlight > 0) {
            return false;
        }
        if (request.fetches()) {
            if (fetchesInFlight >= queuePair.attributes().initiatorDepth()) {
                return false;
            }
            fetchesInFlight++;
        }
        backlog.start(request);
        return true;
    }

    /** Waits for everything before it, which is the fence that an invalidation needs. */
    private boolean finishWithoutLink(SendEntry request) {
        if (!backlog.isOldest(request)) {
            return false;
        }
        CompletionStatus status = request.status == CompletionStatus.SUCCESS
                ? SendRules.executeLocally(queuePair, request)
                : request.status;
        if (status == CompletionStatus.SUCCESS) {
            completeOldest(request, status);
        } else {
            failOldest(request, status);
        }
        return true;
    }

    private void retire(long sequence) {
        SendEntry oldest = backlog.oldestEntry();
        while (oldest != null && oldest.started && oldest.sequence <= sequence
                && oldest.status == CompletionStatus.SUCCESS) {
            completeOldest(oldest, CompletionStatus.SUCCESS);
            retries.progressed();
            oldest = backlog.oldestEntry();
        }
        if (oldest == null && backlog.retireLogged(sequence, completions)) {
            retries.progressed();
        }
    }

    /** Returns the request with this sequence, unless the answer about it is stale. */
    private @Nullable SendEntry retireBefore(long sequence) {
        retire(sequence - 1);
        SendEntry oldest = backlog.oldest();
        return oldest != null && oldest.started && oldest.sequence == sequence ? oldest : null;
    }

    private void goBack() {
        queuePair.channel().rewind();
        backlog.continueFromOldest();
    }

    private void failOldest(SendEntry request, CompletionStatus status) {
        queuePair.failSending(); // First, so that whoever polls the error finds the new state.
        queuePair.channel().rewind();
        queuePair.adapter.count(Counter.REQUESTS_FAILED);
        completeOldest(request, status);
    }

    private void flush() {
        queuePair.responder().flush();
        queuePair.channel().rewind();
        retries.progressed();
        for (SendEntry request = backlog.oldest(); request != null; request = backlog.oldest()) {
            queuePair.adapter.count(Counter.REQUESTS_FLUSHED);
            completeOldest(request, CompletionStatus.WR_FLUSH_ERR);
        }
    }

    void completeOldest(SendEntry request, CompletionStatus status) {
        request.fail(status);
        if (request.started && request.fetches()) {
            fetchesInFlight--;
        }
        completions.complete(request);
        backlog.removeOldest();
    }

    private synchronized void onTimer() {
        if (retries.expired() == Retries.Waiting.FOR_ANSWER) {
            retry();
        } else {
            resume();
        }
    }
}
