package io.verbatim.softnic.link.local;

import io.verbatim.Access;
import io.verbatim.softnic.adapter.PeerMemory;
import io.verbatim.softnic.adapter.SoftRegion;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A requester's way through the {@link Gate} that its peer has opened for it, to the regions that it has mapped. */
final class Pass implements PeerMemory {
    private final MappedRegions regions;
    private final Gate gate;
    private final Permit permit;
    private MappedRegions.@Nullable Mapped recent;
    private boolean shut;

    Pass(MappedRegions regions, Gate gate, Permit permit) {
        this.regions = regions;
        this.gate = gate;
        this.permit = permit;
    }

    @Override
    public @Nullable Region find(int key, long address, long length, Access right) {
        MappedRegions.Mapped region = recent;
        if (region == null || region.key() != key) {
            region = shut ? null : regions.get(key);
            if (region == null) {
                return null;
            }
            recent = region;
        }
        return length > 0 && SoftRegion.encloses(region.start(), region.length(), address, length)
                && permit.allows(right, region.permit()) ? region : null;
    }

    @Override
    public boolean enter() {
        if (Objects.requireNonNull(recent).isRegistered()) {
            if (gate.enter()) {
                return true;
            }
            shut = true;
        }
        recent = null;
        return false;
    }

    @Override
    public void leave() {
        gate.leave();
    }
}
