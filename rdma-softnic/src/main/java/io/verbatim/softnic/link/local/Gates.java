package io.verbatim.softnic.link.local;

import java.lang.foreign.MemorySegment;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The gates of a session: those that this end has open, and the table of the peer's. Thread-safe. */
final class Gates {
    private static final Logger LOG = LoggerFactory.getLogger(Gates.class);

    private final BooleanSupplier forbidden;
    private final BitSet taken = new BitSet();
    private final Set<Gate> open = new HashSet<>();
    private MemorySegment own = MemorySegment.NULL;
    private volatile MemorySegment peers = MemorySegment.NULL;
    private int lastToken;
    private boolean ended;

    /** @param forbidden whoever makes it true calls {@link #shutAll} next */
    Gates(BooleanSupplier forbidden) {
        this.forbidden = forbidden;
    }

    synchronized void attach(MemorySegment ownTable, MemorySegment peersTable) {
        own = ownTable;
        peers = peersTable;
    }

    /** A gate that the other end has opened. */
    Gate peers(int slot, int token) {
        return new Gate(peers, slot, token);
    }

    @SuppressWarnings({"ReferenceEquality", "MemorySegmentReferenceEquality"}) // A later one may have its address.
    boolean isPeers(Gate gate) {
        return gate.table == peers;
    }

    /** Null if there can be no more, for now. */
    synchronized @Nullable Gate open() {
        int slot = taken.nextClearBit(0);
        if (ended || slot == Gate.SLOTS || forbidden.getAsBoolean()) {
            return null;
        }
        lastToken = lastToken == -1 ? 1 : lastToken + 1;
        Gate gate = new Gate(own, slot, lastToken);
        gate.open();
        taken.set(slot);
        open.add(gate);
        return gate;
    }

    /** Waits out the peer's access, if one is under way. */
    void shut(Gate gate) {
        shut(gate, System.nanoTime() + Gate.LONGEST_WAIT.toNanos());
    }

    void shutAll() {
        List<Gate> all;
        synchronized (this) {
            all = List.copyOf(open);
        }
        long deadline = System.nanoTime() + Gate.LONGEST_WAIT.toNanos();
        all.forEach(gate -> shut(gate, deadline));
    }

    /** Comes before the file is unmapped. A peer that has closed its end, or died, is inside no gate. */
    void end(boolean peerMayLive) {
        synchronized (this) {
            ended = true;
        }
        if (peerMayLive) {
            shutAll();
        }
    }

    private void shut(Gate gate, long deadline) {
        boolean left = gate.shut(deadline);
        synchronized (this) {
            if (!open.remove(gate)) {
                return;
            }
            if (left) { // Else the slot is never used again, since the peer will yet write to it.
                taken.clear(gate.slot);
                return;
            }
        }
        LOG.warn("Another process has stood still for {} s in the middle of a request whose queue pair has now ended or"
                + " changed. If it runs again, that request may still finish. Close the region that it was using"
                + " rather than reuse it.", Gate.LONGEST_WAIT.toSeconds());
    }
}
