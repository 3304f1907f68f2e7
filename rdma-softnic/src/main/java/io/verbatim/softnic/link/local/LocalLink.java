package io.verbatim.softnic.link.local;

import io.verbatim.AddressVector;
import io.verbatim.Capabilities;
import io.verbatim.ConnectionOptions;
import io.verbatim.Gid;
import io.verbatim.GidEntry;
import io.verbatim.Limit;
import io.verbatim.Port;
import io.verbatim.QueuePairType;
import io.verbatim.ResourcePool;
import io.verbatim.Transport;
import io.verbatim.softnic.adapter.Adapter;
import io.verbatim.softnic.adapter.Channel;
import io.verbatim.softnic.adapter.Link;
import io.verbatim.softnic.adapter.SoftQueuePair;
import io.verbatim.spi.ConnectionDriver;
import io.verbatim.spi.ConnectionEvents;
import io.verbatim.spi.ListenerDriver;
import io.verbatim.spi.ListenerEvents;
import io.verbatim.spi.QueuePairDriver;
import io.verbatim.uverbs.driver.NumberTable;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** An adapter's place on the JVM's fabric: a LID, and a link-local GID that is random above that LID. */
public final class LocalLink implements Link {
    static final long GID_PREFIX = 0xfe80L << 48;
    static final int MTU = 4096;

    private static final int LAST_UNICAST_LID = 0xbfff;
    private static final int LID_MASK = 0xffff;
    private static final long LOCALLY_ADMINISTERED_MAC = 0x02L << 40;
    private static final long MAC_SUFFIX_MASK = (1L << 40) - 1;
    // What rdma_cm leaves an application on InfiniBand, so that a program which runs here runs there.
    private static final int CONNECT_DATA_BYTES = 56;
    private static final int ACCEPT_DATA_BYTES = 196;
    private static final int REJECT_DATA_BYTES = 148;

    private static final NumberTable<LocalLink> BY_LID = new NumberTable<>();
    private static int lastLid;

    final Adapter adapter;
    final long gidLow;
    private final int lid;
    private final Port port;

    public LocalLink(Adapter adapter) {
        this.adapter = adapter;
        synchronized (BY_LID) {
            lid = freeLid();
            gidLow = (ThreadLocalRandom.current().nextLong() & ~LID_MASK) | lid;
            boolean infiniBand = adapter.transport() == Transport.INFINIBAND;
            GidEntry.Type type = adapter.transport() == Transport.ROCE
                    ? GidEntry.Type.ROCE_V2
                    : GidEntry.Type.INFINIBAND;
            port = Port.of(Adapter.PORT, Port.State.ACTIVE).withMtu(MTU, MTU).withLid(infiniBand ? lid : 0)
                    .withGids(List.of(GidEntry.of(0, Gid.of(GID_PREFIX, gidLow), type)));
            BY_LID.put(lid, this);
        }
    }

    private static int freeLid() {
        if (BY_LID.size() == LAST_UNICAST_LID) {
            throw ResourcePool.of("LIDs of the local link", LAST_UNICAST_LID, LAST_UNICAST_LID, 0).exhausted();
        }
        do {
            lastLid = lastLid % LAST_UNICAST_LID + 1;
        } while (BY_LID.get(lastLid) != null);
        return lastLid;
    }

    static @Nullable LocalLink at(int lid) {
        LocalLink link = BY_LID.get(lid);
        return link != null && link.port.lid() == lid ? link : null;
    }

    static @Nullable LocalLink at(long gidHigh, long gidLow) {
        LocalLink link = BY_LID.get((int) gidLow & LID_MASK);
        return link != null && gidHigh == GID_PREFIX && link.gidLow == gidLow ? link : null;
    }

    static @Nullable LocalLink at(AddressVector path) {
        Gid gid = path.gid().orElse(null);
        return gid == null ? at(path.lid()) : at(gid.high(), gid.low());
    }

    /** The path that a connection manager would find. */
    AddressVector pathTo(LocalLink peer) {
        AddressVector path = AddressVector.fromPort(Adapter.PORT);
        boolean hasLid = port.lid() != 0;
        if (hasLid) {
            path = path.withLid(peer.lid);
        }
        return hasLid && peer.port.lid() != 0 ? path : path.withGid(Gid.of(GID_PREFIX, peer.gidLow), 0);
    }

    @Override
    public Capabilities restrict(Capabilities offered) {
        return offered.toBuilder().limit(Limit.CONNECT_DATA_BYTES, CONNECT_DATA_BYTES)
                .limit(Limit.ACCEPT_DATA_BYTES, ACCEPT_DATA_BYTES).limit(Limit.REJECT_DATA_BYTES, REJECT_DATA_BYTES)
                .build();
    }

    @Override
    public Port port() {
        return port;
    }

    @Override
    public long macOf(AddressVector path) {
        return LOCALLY_ADMINISTERED_MAC | (path.gid().map(Gid::low).orElse(0L) & MAC_SUFFIX_MASK);
    }

    @Override
    public Channel attach(SoftQueuePair queuePair) {
        return queuePair.type() == QueuePairType.UD
                ? new DatagramChannel(this, queuePair)
                : new ConnectedChannel(this, queuePair);
    }

    @Override
    public ListenerDriver listen(InetSocketAddress address, int backlog, ListenerEvents events) {
        return LocalListener.open(this, address, events);
    }

    @Override
    public ConnectionDriver connect(QueuePairDriver queuePair, InetSocketAddress peer, ConnectionOptions options,
            ConnectionEvents events) {
        return LocalConnection.connect(this, queuePair, peer, options, events);
    }

    @Override
    public void close() {
        BY_LID.remove(lid);
    }
}
