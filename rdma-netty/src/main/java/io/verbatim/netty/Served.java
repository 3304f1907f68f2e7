package io.verbatim.netty;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Something that an event loop calls when it has been woken or its deadline has passed. The calls come between polls,
 * so they may poll and run a pipeline. It belongs to one loop at a time, and keeps its deadline when it moves.
 */
abstract class Served {
    private @Nullable RdmaIoHandler loop;
    private boolean woken;
    private boolean hasDeadline;
    private long deadline;

    abstract void serve();

    /** The deadline has passed, and is gone. */
    void expire() {
    }

    /** Asks for a call of {@link #serve()} before the loop next sleeps. */
    final void wake() {
        if (!woken && loop != null) {
            woken = true;
            loop.agenda.add(this);
        }
    }

    final void join(RdmaIoHandler newLoop) {
        loop = newLoop;
        if (hasDeadline) {
            newLoop.agenda.watchDeadline(this);
        }
    }

    final void leave() {
        if (loop != null) {
            if (woken) {
                woken = false;
                loop.agenda.remove(this);
            }
            loop.agenda.forgetDeadline(this);
            loop = null;
        }
    }

    final boolean isJoined() {
        return loop != null;
    }

    /** An answer may come soon, so the loop should not sleep at once. */
    final void noteTraffic() {
        if (loop != null) {
            loop.noteTraffic();
        }
    }

    final void expireAfter(Duration time) {
        hasDeadline = true;
        deadline = System.nanoTime() + time.toNanos();
        if (loop != null) {
            loop.agenda.watchDeadline(this);
        }
    }

    final void neverExpire() {
        hasDeadline = false;
        if (loop != null) {
            loop.agenda.forgetDeadline(this);
        }
    }

    final long deadline() {
        return deadline;
    }

    final void serveWoken() {
        woken = false;
        serve();
    }
}
