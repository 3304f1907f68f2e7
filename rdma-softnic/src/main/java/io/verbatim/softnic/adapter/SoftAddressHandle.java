package io.verbatim.softnic.adapter;

import io.verbatim.AddressVector;
import io.verbatim.Gid;
import io.verbatim.Limit;
import io.verbatim.softnic.model.SendDescriptor;
import io.verbatim.spi.AddressHandleDriver;
import org.jspecify.annotations.Nullable;

/** A datagram destination. */
public final class SoftAddressHandle implements AddressHandleDriver {
    private final Adapter adapter;
    private final AddressVector path;
    private final @Nullable Gid gid;

    SoftAddressHandle(Adapter adapter, AddressVector path) {
        this.adapter = adapter;
        this.path = path;
        gid = path.gid().orElse(null);
    }

    /** Addresses a datagram to a queue pair at this destination. */
    public void address(SendDescriptor send, int queuePair, int queueKey) {
        send.destination(path.lid(), path.serviceLevel(), queuePair, queueKey);
        if (gid != null) {
            send.globalRoute(gid.high(), gid.low(), path.trafficClass(), path.flowLabel(), path.hopLimit());
        }
    }

    @Override
    public void close() {
        adapter.pools.release(Limit.ADDRESS_HANDLES);
    }
}
