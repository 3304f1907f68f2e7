package io.verbatim.softnic.link.local;

import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Decides who reads a device's rings. One thread at a time has the turn. While polling threads keep up, peers make no
 * system call and the link's thread only looks in now and then. Otherwise that thread asks peers to wake it, and sleeps.
 */
final class Progress {
    /** What the link's thread does next. */
    enum Next {
        WORK, NAP, SLEEP
    }

    /** For each session in one turn. */
    private static final int BATCH = 64;
    private static final int WHOLE_RING = Ring.CAPACITY / Ring.ALIGNMENT + 1;
    /** A thorough poll takes a cache line from the peer, whose next message then waits to have it back. */
    private static final int POLLS_PER_THOROUGH = 8192;
    private static final int TRIES_FOR_TURN = 16;
    private static final long TURN_WAIT_NANOS = TimeUnit.MICROSECONDS.toNanos(50);

    private final AtomicBoolean taken = new AtomicBoolean();
    private final AtomicBoolean pollersKeepUp = new AtomicBoolean();
    /** Replaced only by the link's thread, with the turn. */
    private volatile Session[] sessions = {};
    /** Set while the link's thread waits for the turn, which a spinning poller would otherwise keep from it. */
    private volatile boolean wanted;
    private int missedTurns;
    // Hints, which threads change without the turn. If the link's thread loses such a race, its next look makes up.
    private int pollsUntilThorough;
    private boolean waited;

    /** For a thread that polls. Returns whether it did anything. */
    @SuppressWarnings("ReferenceEquality") // Another array may lack the session, whose rings are then gone.
    boolean poll() {
        Session[] all = sessions;
        if (all.length == 0) {
            return false;
        }
        boolean thorough = --pollsUntilThorough < 0;
        if (thorough) {
            return tryTurn() && pollWithTurn(null, true);
        }
        // Most polls find nothing, and need no turn to see that.
        for (Session session : all) {
            if (session.seemsBusy()) {
                return tryTurn() && pollWithTurn(waited && all == sessions ? session : null, false);
            }
        }
        waited = true;
        return false;
    }

    /**
     * @param only the session that has ended a wait. Its frame seldom has another behind it, and looking for that would
     *            cost a cache miss.
     */
    private boolean pollWithTurn(@Nullable Session only, boolean thorough) {
        try {
            if (thorough) {
                pollsUntilThorough = POLLS_PER_THOROUGH;
            }
            boolean moved = only == null ? advance(BATCH, thorough) : advance(only, 1, false);
            waited = false;
            // A thorough poll may be the last before a sleep.
            if (moved && !thorough && !pollersKeepUp.getOpaque()) {
                pollersKeepUp.setRelease(true);
            }
            return moved;
        } finally {
            endTurn();
        }
    }

    /** For a thread that is about to sleep. It only saves time: the end of a nap would do the same. */
    void expectSleep() {
        if (sessions.length == 0) {
            return;
        }
        pollersKeepUp.set(false);
        pollsUntilThorough = 0;
        if (tryTurn()) {
            try {
                announceSleep();
            } finally {
                endTurn();
            }
        }
    }

    /** For the link's thread. {@code called} says that a socket has had something for it. */
    Next attend(boolean called) {
        boolean polled = pollersKeepUp.getAndSet(false);
        if (polled && !called) { // Taking work from the pollers would only slow them.
            pollsUntilThorough = 0;
            return Next.NAP;
        }
        if (!tryTurn()) {
            return polled || ++missedTurns > TRIES_FOR_TURN ? Next.NAP : Next.WORK;
        }
        try {
            missedTurns = 0;
            if (advance(BATCH, true)) {
                return Next.WORK;
            }
            if (polled) {
                return Next.NAP;
            }
            announceSleep();
            return advance(BATCH, true) ? Next.WORK : Next.SLEEP;
        } finally {
            endTurn();
        }
    }

    /** Takes in what a peer published before it disconnected or died, which its socket may have overtaken. */
    void settle(Identity peer) {
        awaitTurn();
        try {
            for (Session session : sessions) {
                if (session.peer().gidLow() == peer.gidLow()) {
                    advance(session, WHOLE_RING, true);
                }
            }
        } finally {
            endTurn();
        }
    }

    /** Sends every peer back to the rings. */
    void shutGates() {
        for (Session session : sessions) {
            if (session instanceof Visitor) {
                session.gates.shutAll();
            }
        }
    }

    void add(Session session) {
        Session[] more = Arrays.copyOf(sessions, sessions.length + 1);
        more[more.length - 1] = session;
        replace(more);
    }

    /** Afterwards no thread reads its rings. */
    void remove(Session session) {
        replace(Arrays.stream(sessions).filter(each -> !each.equals(session)).toArray(Session[]::new));
    }

    private void replace(Session[] next) {
        awaitTurn();
        sessions = next;
        endTurn();
    }

    private boolean advance(int limit, boolean thorough) {
        boolean moved = false;
        for (Session session : sessions) {
            moved |= advance(session, limit, thorough);
        }
        return moved;
    }

    private static boolean advance(Session session, int limit, boolean thorough) {
        try {
            return session.fault() == null && session.advance(limit, thorough);
        } catch (RuntimeException | InternalError fault) { // The error is how the JVM reports a truncated file.
            session.fail(fault);
            return false;
        }
    }

    private void announceSleep() {
        for (Session session : sessions) {
            session.incoming.announceSleep();
        }
    }

    private boolean tryTurn() {
        return !wanted && !taken.getOpaque() && taken.compareAndSet(false, true);
    }

    private void awaitTurn() {
        wanted = true;
        while (!taken.compareAndSet(false, true)) {
            LockSupport.parkNanos(TURN_WAIT_NANOS);
        }
        wanted = false;
    }

    private void endTurn() {
        taken.setRelease(false);
    }
}
