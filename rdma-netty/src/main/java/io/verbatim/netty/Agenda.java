package io.verbatim.netty;

import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What one event loop has to serve, now and at deadlines. Netty's own timers would not do: shutdown cancels them. */
final class Agenda {
    private static final Logger LOG = LoggerFactory.getLogger(Agenda.class);

    private final ArrayDeque<Served> woken = new ArrayDeque<>();
    private final Set<Served> timed = new HashSet<>();
    /** No later than any deadline in {@link #timed}. */
    private long earliest;

    void add(Served served) {
        woken.add(served);
    }

    void remove(Served served) {
        woken.remove(served);
    }

    void watchDeadline(Served served) {
        if (timed.isEmpty() || served.deadline() - earliest < 0) {
            earliest = served.deadline();
        }
        timed.add(served);
    }

    void forgetDeadline(Served served) {
        timed.remove(served);
    }

    boolean hasWoken() {
        return !woken.isEmpty();
    }

    boolean hasDeadlines() {
        return !timed.isEmpty();
    }

    long nanosToDeadline(long now) {
        return timed.isEmpty() ? Long.MAX_VALUE : earliest - now;
    }

    /** Serves each that is due once, and returns how many there were. */
    int serve() {
        if (hasDeadlines()) {
            expire(System.nanoTime());
        }
        int served = 0;
        for (int left = woken.size(); left > 0 && !woken.isEmpty(); left--, served++) {
            try {
                woken.remove().serveWoken();
            } catch (RuntimeException | Error failure) {
                // If it reached Netty, the loop would end with all its other channels.
                LOG.warn("Unexpected failure in an event loop", failure);
            }
        }
        return served;
    }

    private void expire(long now) {
        if (earliest - now > 0) {
            return;
        }
        List<Served> all = List.copyOf(timed);
        timed.clear();
        for (Served each : all) {
            if (each.deadline() - now > 0) {
                watchDeadline(each);
            } else {
                each.neverExpire();
                each.expire();
            }
        }
    }
}
