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
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.softnic.adapter.Adapter;
import io.verbatim.softnic.adapter.Channel;
import io.verbatim.softnic.adapter.Link;
import io.verbatim.softnic.adapter.SharedMemory;
import io.verbatim.softnic.adapter.SoftQueuePair;
import io.verbatim.softnic.fault.Injector;
import io.verbatim.spi.ConnectionDriver;
import io.verbatim.spi.ConnectionEvents;
import io.verbatim.spi.ListenerDriver;
import io.verbatim.spi.ListenerEvents;
import io.verbatim.spi.QueuePairDriver;
import io.verbatim.spi.Settings;
import io.verbatim.uverbs.driver.NumberTable;
import java.lang.foreign.Arena;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** An adapter's place among this JVM's devices, and through its {@link Doorway} among those of other processes. */
public final class LocalLink implements Link {
    static final int MTU = 4096;
    // What rdma_cm leaves an application on InfiniBand, so that a program which runs here runs there.
    static final int CONNECT_DATA_BYTES = 56;
    static final int ACCEPT_DATA_BYTES = 196;
    static final int REJECT_DATA_BYTES = 148;

    private static final long LOCALLY_ADMINISTERED_MAC = 0x02L << 40;
    private static final long MAC_SUFFIX_MASK = (1L << 40) - 1;
    private static final int LIDS = Identity.LAST_UNICAST_LID;

    private static final NumberTable<LocalLink> BY_LID = new NumberTable<>();
    /** Starts at random, so that a restarted process does not get the LID that its peers remember. */
    private static int lastLid = ThreadLocalRandom.current().nextInt(LIDS);

    final Adapter adapter;
    final Identity identity;
    final Doorway doorway;
    final Progress progress = new Progress();
    private final boolean forcesSharedMemory;
    private final Port port;
    private final Injector injector;

    public LocalLink(Adapter adapter, Settings settings) {
        this.adapter = adapter;
        injector = adapter.injector();
        forcesSharedMemory = settings.get(LocalOptions.FORCE_SHARED_MEMORY);
        doorway = new Doorway(settings.get(LocalOptions.FOLDER), settings.get(LocalOptions.SHARED_BYTES));
        if (forcesSharedMemory && doorway.obstacle() != null) {
            throw new VerbsException(Reason.UNAVAILABLE,
                    "Cannot open " + adapter + " with verbatim.force-shared-memory: " + doorway.obstacle());
        }
        synchronized (BY_LID) {
            int lid = claimLid(doorway);
            identity = new Identity((ThreadLocalRandom.current().nextLong() & ~Identity.LID_MASK) | lid,
                    adapter.transport());
            GidEntry.Type type = adapter.transport() == Transport.ROCE
                    ? GidEntry.Type.ROCE_V2
                    : GidEntry.Type.INFINIBAND;
            port = Port.of(Adapter.PORT, Port.State.ACTIVE).withMtu(MTU, MTU).withLid(identity.portLid())
                    .withGids(List.of(GidEntry.of(0, Gid.of(Identity.GID_PREFIX, identity.gidLow()), type)));
            BY_LID.put(lid, this);
        }
    }

    private static int claimLid(Doorway doorway) {
        for (int tried = 0; tried < LIDS; tried++) {
            lastLid = lastLid % LIDS + 1;
            if (BY_LID.get(lastLid) == null && doorway.claimLid(lastLid)) {
                return lastLid;
            }
        }
        throw ResourcePool.of("LIDs of the local link", LIDS, LIDS, 0).exhausted();
    }

    /** The device of this JVM that a destination names, if this one may call it directly. */
    @Nullable
    LocalLink neighbour(int lid, boolean global, long gidLow) {
        LocalLink link = BY_LID.get(lid);
        return link != null && link.identity.answersTo(global, gidLow) && isNeighbour(link) ? link : null;
    }

    @Nullable
    LocalLink neighbour(AddressVector path) {
        return neighbour(Identity.lidOf(path), path.gid().isPresent(), path.gid().map(Gid::low).orElse(0L));
    }

    boolean isNeighbour(LocalLink other) {
        return !forcesSharedMemory && !other.forcesSharedMemory;
    }

    /** Whether an injected fault takes a message that arrives. The device's own met their faults as they left. */
    boolean loses(Identity sender) {
        return injector.isOn() && !sender.equals(identity)
                && injector.dropsArriving(Gid.of(Identity.GID_PREFIX, sender.gidLow()));
    }

    /** Whether an injected fault keeps connection requests from passing. */
    boolean isCutFrom(int lid) {
        return injector.cuts().separateLid(lid);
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
    public @Nullable SharedMemory allocate(long bytes, Arena arena) {
        return doorway.allocate(bytes, arena);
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
    public boolean progress() {
        return progress.poll();
    }

    @Override
    public void expectFaults() {
        progress.shutGates();
    }

    @Override
    public void expectSleep() {
        progress.expectSleep();
    }

    @Override
    public Map<String, Long> counters() {
        return doorway.counters();
    }

    @Override
    public void close() {
        BY_LID.remove(identity.lid());
        doorway.close();
    }
}
