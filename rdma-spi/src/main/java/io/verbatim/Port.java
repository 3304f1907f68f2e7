package io.verbatim;

import java.util.List;

/** A port at one moment ({@code ibv_query_port}). Immutable; providers build one with the {@code with} methods. */
public final class Port {
    /** The logical link state. Only an active port carries traffic. */
    public enum State {
        DOWN, INIT, ARMED, ACTIVE
    }

    private final int number;
    private final State state;
    private final int activeMtu;
    private final int maxMtu;
    private final int lid;
    private final List<GidEntry> gids;

    private Port(int number, State state, int activeMtu, int maxMtu, int lid, List<GidEntry> gids) {
        this.number = number;
        this.state = state;
        this.activeMtu = activeMtu;
        this.maxMtu = maxMtu;
        this.lid = lid;
        this.gids = gids;
    }

    /** A port with an MTU of 1024, no LID and no GIDs. Numbers start at 1. */
    public static Port of(int number, State state) {
        return new Port(number, state, 1024, 1024, 0, List.of());
    }

    public Port withMtu(int activeBytes, int maxBytes) {
        return new Port(number, state, activeBytes, maxBytes, lid, gids);
    }

    public Port withLid(int lid) {
        return new Port(number, state, activeMtu, maxMtu, lid, gids);
    }

    public Port withGids(List<GidEntry> gids) {
        return new Port(number, state, activeMtu, maxMtu, lid, List.copyOf(gids));
    }

    public int number() {
        return number;
    }

    public State state() {
        return state;
    }

    /** In bytes; also the largest datagram. */
    public int activeMtu() {
        return activeMtu;
    }

    public int maxMtu() {
        return maxMtu;
    }

    /** 0 except on InfiniBand. */
    public int lid() {
        return lid;
    }

    public List<GidEntry> gids() {
        return gids;
    }

    @Override
    public String toString() {
        return "port " + number + " (" + state + ")";
    }
}
