package io.verbatim.softnic.link.iwarp;

import io.verbatim.softnic.adapter.Scheduler;
import java.io.IOException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Closes sockets without losing their last bytes. Closing one that has unread input resets it, which drops what is
 * still on its way; so each writes the rest, shuts its output down, and reads until the peer has closed too. Their
 * number and their time are bounded. Thread-safe.
 */
final class Closings {
    private static final int MOST = 1024;
    private static final Duration LONGEST = Duration.ofSeconds(10);

    private final IwarpLink link;
    private final Set<Closing> open = ConcurrentHashMap.newKeySet();

    Closings(IwarpLink link) {
        this.link = link;
    }

    /** {@code whenClosed} must not block. */
    void start(Wire wire, Output unsent, Runnable whenClosed) {
        Closing closing = new Closing(wire, unsent, whenClosed);
        open.add(closing);
        closing.begin();
        if (open.size() > MOST) {
            closing.finish();
        }
    }

    void finishAll() {
        for (Closing closing : open) {
            closing.serve();
            closing.finish();
        }
    }

    private final class Closing {
        private final Wire wire;
        private final Output unsent;
        private final Runnable whenClosed;
        private final Scheduler.Timer deadline = link.adapter.scheduler().newTimer(this::finish);
        private boolean shutDown;

        Closing(Wire wire, Output unsent, Runnable whenClosed) {
            this.wire = wire;
            this.unsent = unsent;
            this.whenClosed = whenClosed;
        }

        synchronized void begin() {
            deadline.runWithin(LONGEST.toNanos());
            wire.handleWith(this::serve);
            serve();
        }

        synchronized void serve() {
            if (!open.contains(this)) {
                return;
            }
            Block discarded = link.blocks.take();
            try {
                unsent.flush();
                if (unsent.isEmpty() && !shutDown) {
                    shutDown = true;
                    wire.shutDownOutput();
                }
                wire.awaitRoom(!shutDown);
                if (wire.read(discarded, discarded.room()) < 0) {
                    finish();
                }
            } catch (IOException reset) {
                finish();
            } finally {
                link.blocks.give(discarded);
            }
        }

        synchronized void finish() {
            if (open.remove(this)) {
                deadline.cancel();
                unsent.discard();
                wire.close();
                whenClosed.run();
            }
        }
    }
}
