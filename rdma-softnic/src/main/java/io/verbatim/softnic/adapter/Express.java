package io.verbatim.softnic.adapter;

import io.verbatim.CompletionStatus;
import io.verbatim.Operation;
import io.verbatim.QueuePairState;
import io.verbatim.softnic.fault.Injector;
import io.verbatim.spi.SendWork;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * A requester's short ways. {@link DirectRequests} need no link. The commonest requests of a model that has no send ring
 * skip the fetch and the requester's steps, and a run of them shares the link's lock and wake-up. Whatever is unusual,
 * or would fail, is left to the general way. The requester's lock guards it, except in {@link #writeUnlocked}.
 */
public final class Express {
    /** After so many requests in a row that could have been direct, the next waits for its turn to be. */
    private static final int MOST_DETOURS = 16;

    /** What becomes of a request that is next in the backlog. */
    enum Turn {
        /** It has completed or failed. */
        TAKEN,
        /** It waits for those before it. */
        LATER,
        /** It goes to the link. */
        LINK
    }

    private final SoftQueuePair queuePair;
    private final Requester requester;
    private final Backlog backlog;
    private final Retries retries;
    private final Accessors.Accessor accessor;
    private final Completions completions;
    private final Injector injector;
    private final Run run;
    private volatile @Nullable DirectRequests direct;
    /** The poster's own: whether its last post left nothing in the backlog, to which only posts add. */
    private boolean caughtUp;
    private int detours;
    private long directRequests;
    /** Those of {@link #writeUnlocked} since the start. The poster alone writes them. */
    private final AtomicLong unlockedRequests = new AtomicLong();
    private final AtomicLong unlockedBytes = new AtomicLong();
    private long publishedRequests;
    private long publishedBytes;

    Express(SoftQueuePair queuePair, Requester requester, Backlog backlog, Retries retries,
            Accessors.Accessor accessor, Completions completions) {
        this.queuePair = queuePair;
        this.requester = requester;
        this.backlog = backlog;
        this.retries = retries;
        this.accessor = accessor;
        this.completions = completions;
        injector = queuePair.adapter.injector();
        run = new Run(queuePair.domain, backlog, accessor);
    }

    /** Lets it carry requests out by itself where that memory allows, or with null no longer. */
    public void reach(@Nullable PeerMemory memory) {
        direct = memory == null ? null : new DirectRequests(queuePair, accessor, memory);
    }

    /**
     * Posts a lone inline write directly, if it can, and takes the lock only for its completion. It names no region
     * whose close must wait for it, and while the backlog is empty no other thread uses the peer's memory. If this
     * queue pair changes meanwhile, the write is like a packet that had just left.
     */
    public boolean writeUnlocked(SendWork work, int ticket, boolean signalAll) {
        DirectRequests shortcut = direct;
        if (shortcut == null || !caughtUp || !work.inline() || !isOpen() || !shortcut.write(work)) {
            return false;
        }
        unlockedRequests.setOpaque(unlockedRequests.getPlain() + 1);
        unlockedBytes.setOpaque(unlockedBytes.getPlain() + work.totalLength());
        if (signalAll || work.signaled()) {
            synchronized (requester) {
                completions.reportSuccess(Operation.WRITE, ticket);
            }
        }
        return true;
    }

    /** Returns how many of the first requests it has posted. The model offers the others to {@link Requester#ring}. */
    public int post(SendWork[] requests, int count, int firstTicket, boolean signalAll) {
        caughtUp = false;
        if (!isOpen()) {
            return 0;
        }
        int done = 0;
        DirectRequests shortcut = direct;
        if (shortcut != null && backlog.isEmpty()) {
            while (done < count && shortcut.write(requests[done])) {
                if (!completeWrite(requests[done], signalAll, firstTicket + done++)) {
                    return done;
                }
            }
            caughtUp = done == count;
        }
        if (done == count || backlog.unsent() != null || retries.isPaused()) {
            return done;
        }
        // A write that might be direct must take the general way, which sees to it that writes become direct again.
        run.begin(requests, done, count, firstTicket, signalAll, shortcut == null);
        queuePair.channel().transmitRun(run);
        if (run.end() > done) {
            detours = 0;
            retries.expectAnswer();
        }
        return run.end();
    }

    /** Spares the commonest direct request the backlog. Returns false if it must be appended to that. */
    boolean writeAtOnce(SendEntry request) {
        DirectRequests shortcut = direct;
        if (shortcut == null || !backlog.isEmpty() || !isOpen()) {
            return false;
        }
        if (!shortcut.write(request)) {
            return false;
        }
        directRequests++;
        completions.complete(request);
        return true;
    }

    /** Takes the backlog's next request, which has passed its checks and has not started, if it can be direct. */
    Turn offer(SendEntry request) {
        DirectRequests shortcut = direct;
        PeerMemory.Region target = shortcut == null || injector.isOn() ? null : shortcut.targetOf(request);
        if (shortcut != null && target != null && !backlog.isOldest(request)) {
            // It must not overtake. Yet if each followed the one before it through the link, none would be direct again.
            if (detours == MOST_DETOURS) {
                return Turn.LATER;
            }
            detours++;
            return Turn.LINK;
        }
        detours = 0;
        if (shortcut == null || target == null || !shortcut.carryOut(request, target)) {
            return Turn.LINK;
        }
        if (request.status == CompletionStatus.SUCCESS) {
            directRequests++;
            requester.completeOldest(request, CompletionStatus.SUCCESS);
        }
        return Turn.TAKEN;
    }

    void publishCounts() {
        long requests = unlockedRequests.getOpaque();
        long bytes = unlockedBytes.getOpaque();
        completions.count(requests - publishedRequests, bytes - publishedBytes);
        queuePair.adapter.count(Counter.REQUESTS_DIRECT, directRequests + requests - publishedRequests);
        directRequests = 0;
        publishedRequests = requests;
        publishedBytes = bytes;
    }

    private boolean isOpen() {
        return queuePair.state() == QueuePairState.RTS && !injector.isOn();
    }

    /** Returns false if that has failed the queue pair. */
    private boolean completeWrite(SendWork work, boolean signalAll, long tag) {
        directRequests++;
        completions.count(1, work.totalLength());
        if (!signalAll && !work.signaled()) {
            return true;
        }
        completions.reportSuccess(Operation.WRITE, tag);
        return queuePair.state() == QueuePairState.RTS;
    }
}
