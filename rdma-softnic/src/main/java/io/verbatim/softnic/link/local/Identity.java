package io.verbatim.softnic.link.local;

import io.verbatim.AddressVector;
import io.verbatim.Gid;
import io.verbatim.Transport;
import io.verbatim.softnic.adapter.Adapter;

/**
 * A device on the link. Its GID is link-local, and random above the LID, so a later device with that LID has another.
 * Every device has a LID here, but only an InfiniBand port shows it.
 */
record Identity(long gidLow, Transport transport) {
    static final long GID_PREFIX = 0xfe80L << 48;
    static final int LAST_UNICAST_LID = 0xbfff;
    static final int LID_MASK = 0xffff;
    /** Stands in until a peer has said who it is. */
    static final Identity UNKNOWN = new Identity(0, Transport.ROCE);

    /** The LID of the device that a destination would name, or 0 if no device can have that address. */
    static int lidOf(boolean global, long gidHigh, long gidLow, int lid) {
        int named = global ? (int) gidLow & LID_MASK : lid;
        return named > LAST_UNICAST_LID || (global && gidHigh != GID_PREFIX) ? 0 : named;
    }

    static int lidOf(AddressVector path) {
        Gid gid = path.gid().orElse(null);
        return gid == null ? lidOf(false, 0, 0, path.lid()) : lidOf(true, gid.high(), gid.low(), 0);
    }

    int lid() {
        return (int) gidLow & LID_MASK;
    }

    int portLid() {
        return transport == Transport.INFINIBAND ? lid() : 0;
    }

    /** Whether a destination whose {@link #lidOf} is this device's does mean this device. */
    boolean answersTo(boolean global, long wantedGidLow) {
        return global ? gidLow == wantedGidLow : portLid() != 0;
    }

    /** The path that a connection manager would find. */
    AddressVector pathTo(Identity peer) {
        AddressVector path = AddressVector.fromPort(Adapter.PORT);
        boolean hasLid = portLid() != 0;
        if (hasLid) {
            path = path.withLid(peer.lid());
        }
        return hasLid && peer.portLid() != 0 ? path : path.withGid(Gid.of(GID_PREFIX, peer.gidLow), 0);
    }
}
