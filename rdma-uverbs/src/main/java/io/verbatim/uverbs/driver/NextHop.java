package io.verbatim.uverbs.driver;

import java.util.OptionalInt;

/** Where the frames of a RoCE path go on Ethernet. Immutable. */
public final class NextHop {
    private final long mac;
    private final OptionalInt vlan;

    NextHop(long mac, OptionalInt vlan) {
        this.mac = mac;
        this.vlan = vlan;
    }

    /** With the first byte in bits 47 to 40. */
    public long mac() {
        return mac;
    }

    public OptionalInt vlan() {
        return vlan;
    }
}
