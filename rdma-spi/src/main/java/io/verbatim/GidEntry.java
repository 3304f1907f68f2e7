package io.verbatim;

/**
 * A used entry of a port's GID table ({@code ibv_gid_entry}).
 *
 * <p>Immutable.
 */
public final class GidEntry {
    /** The packet format that goes with a GID. */
    public enum Type {
        INFINIBAND, ROCE_V1, ROCE_V2
    }

    private final int index;
    private final Gid gid;
    private final Type type;

    private GidEntry(int index, Gid gid, Type type) {
        this.index = index;
        this.gid = gid;
        this.type = type;
    }

    public static GidEntry of(int index, Gid gid, Type type) {
        return new GidEntry(index, gid, type);
    }

    public int index() {
        return index;
    }

    public Gid gid() {
        return gid;
    }

    public Type type() {
        return type;
    }

    @Override
    public String toString() {
        return index + ": " + gid + " (" + type + ")";
    }
}
