package io.verbatim.softnic.link.local;

import org.jspecify.annotations.Nullable;

/** Keeps one {@link Gate} of a queue pair. It is opened under one of the queue pair's locks, and shut under either. */
final class Porter {
    private record Opening(Session session, int connection, Gate gate) {
    }

    private volatile @Nullable Opening opening;
    private volatile boolean barred;

    /** The gate, if it is open to that peer. */
    @Nullable
    Gate gateFor(Session session, int connection) {
        Opening last = opening;
        return last != null && last.session.equals(session) && last.connection == connection && last.gate.isOpen()
                ? last.gate
                : null;
    }

    /** Opens a new gate in place of any other; null if it cannot. */
    synchronized @Nullable Gate open(Session session, int connection) {
        shut();
        Gate gate = barred ? null : session.gates.open();
        if (gate != null) {
            opening = new Opening(session, connection, gate);
        }
        return gate;
    }

    /** Waits out the peer's access, if one is under way. */
    synchronized void shut() {
        Opening last = opening;
        if (last != null) {
            last.session.gates.shut(last.gate);
            opening = null;
        }
    }

    /** For a queue pair that fails, perhaps while its other half is at work. */
    synchronized void shutForGood() {
        barred = true;
        shut();
    }

    boolean isShutForGood() {
        return barred;
    }
}
