package io.verbatim.softnic.link.local;

import io.verbatim.Access;
import io.verbatim.softnic.adapter.PeerMemory;
import org.jspecify.annotations.Nullable;

/** A requester's way through the {@link Gate} that its peer has opened for it, to the regions that it has mapped. */
final class Pass implements PeerMemory {
    private final MappedRegions regions;
    private final Gate gate;
    private final Permit permit;
    private boolean shut;

    Pass(MappedRegions regions, Gate gate, Permit permit) {
        this.regions = regions;
        this.gate = gate;
        this.permit = permit;
    }

    @Override
    public @Nullable Region find(int key, long address, long length, Access right) {
        MappedRegions.Mapped region = shut ? null : regions.find(key, address, length);
        return region != null && permit.allows(right, region.permit()) ? region : null;
    }

    @Override
    public boolean enter() {
        if (gate.enter()) {
            return true;
        }
        shut = true;
        return false;
    }

    @Override
    public void leave() {
        gate.leave();
    }
}
