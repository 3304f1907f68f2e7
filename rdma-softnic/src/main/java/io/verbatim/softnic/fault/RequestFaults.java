package io.verbatim.softnic.fault;

import io.verbatim.AddressVector;
import io.verbatim.CompletionStatus;
import io.verbatim.Gid;
import io.verbatim.QueuePairState;
import io.verbatim.QueuePairType;
import io.verbatim.softnic.adapter.Message;
import io.verbatim.softnic.adapter.Scheduler;
import io.verbatim.softnic.adapter.SendEntry;
import io.verbatim.softnic.adapter.SoftQueuePair;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The faults that strike whole requests, between a requester and its link. Its hooks run under the requester's lock. */
public final class RequestFaults {
    private final Injector injector;
    private final Scheduler.Timer timer;
    /** Those whose next request waits out the delay. */
    private final Set<SoftQueuePair> held = ConcurrentHashMap.newKeySet();
    /** By the value that {@link #posted} will have. The monitor guards both. */
    private final Map<Long, CompletionStatus> errors = new HashMap<>();
    private long posted;

    RequestFaults(Injector injector, Scheduler scheduler) {
        this.injector = injector;
        timer = scheduler.newTimer(this::resumeHeld);
    }

    /** Follows the fetch of each request. */
    public void posted(SoftQueuePair queuePair, SendEntry request) {
        request.postedAt = System.nanoTime();
        request.partlySent = false;
        boolean flushing = queuePair.state() == QueuePairState.ERROR || queuePair.state() == QueuePairState.SQE;
        CompletionStatus error = flushing ? null : nextError();
        if (error != null) {
            request.fail(error);
            injector.count(Injected.INJECTED_ERRORS);
            injector.refresh();
        } else if (injector.carrier() != Carrier.PACKETS && injector.delayNanos() > 0) {
            injector.count(Injected.INJECTED_DELAYS);
        }
    }

    /** Stands in for {@link io.verbatim.softnic.adapter.Channel#transmit}. */
    public boolean transmit(SoftQueuePair queuePair, SendEntry request) {
        if (injector.carrier() != Carrier.PACKETS && isHeld(queuePair, request)) {
            return false;
        }
        if (injector.carrier() == Carrier.MESSAGES && !request.partlySent
                && injector.dropsLeaving(isCut(queuePair, request.message()))) {
            if (queuePair.type() != QueuePairType.RC) {
                queuePair.requester().acknowledge(request.sequence());
            }
            return true;
        }
        request.partlySent = false; // Before the link may complete it, and the entry be used again.
        if (queuePair.channel().transmit(request)) {
            return true;
        }
        request.partlySent = true;
        return false;
    }

    synchronized void failAt(long n, CompletionStatus status) {
        errors.put(posted + n, status);
    }

    synchronized boolean hasErrors() {
        return !errors.isEmpty();
    }

    synchronized void clearErrors() {
        errors.clear();
    }

    void delayChanged() {
        timer.runWithin(0);
    }

    private synchronized @Nullable CompletionStatus nextError() {
        return errors.isEmpty() ? null : errors.remove(++posted);
    }

    private boolean isHeld(SoftQueuePair queuePair, SendEntry request) {
        long delay = injector.delayNanos();
        long age = System.nanoTime() - request.postedAt;
        if (age < 0 || age >= delay) {
            return false;
        }
        held.add(queuePair);
        // A change of the delay since it was read may have missed this queue pair.
        timer.runWithin(injector.delayNanos() - age);
        return true;
    }

    private void resumeHeld() {
        for (SoftQueuePair queuePair : List.copyOf(held)) {
            held.remove(queuePair);
            synchronized (queuePair.requester()) {
                queuePair.requester().resume();
            }
        }
    }

    private boolean isCut(SoftQueuePair queuePair, Message message) {
        Cuts cuts = injector.cuts();
        if (queuePair.type() == QueuePairType.UD) {
            return message.global
                    ? cuts.separate(Gid.of(message.gidHigh, message.gidLow))
                    : cuts.separateLid(message.lid);
        }
        AddressVector path = queuePair.attributes().path();
        return path != null && path.gid().map(cuts::separate).orElseGet(() -> cuts.separateLid(path.lid()));
    }
}
