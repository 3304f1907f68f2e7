package io.verbatim.ibverbs;

import static io.verbatim.ibverbs.abi.Pointers.NULL;

import io.verbatim.Capabilities;
import io.verbatim.ConnectionOptions;
import io.verbatim.Port;
import io.verbatim.ibverbs.abi.Call;
import io.verbatim.spi.CompletionQueueDriver;
import io.verbatim.spi.CompletionQueueSetup;
import io.verbatim.spi.ConnectionDriver;
import io.verbatim.spi.ConnectionEvents;
import io.verbatim.spi.DeviceDriver;
import io.verbatim.spi.DeviceEvents;
import io.verbatim.spi.DomainDriver;
import io.verbatim.spi.ListenerDriver;
import io.verbatim.spi.ListenerEvents;
import io.verbatim.spi.QueuePairDriver;
import java.net.InetSocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An open device: a context of its own, its event thread and, from the first connection on, a connection manager. */
final class IbverbsDevice implements DeviceDriver {
    /** 1 MiB of siw's entries: as a context's first mapping, it covers the offset that libsiw refuses. */
    private static final int FILLER_ENTRIES = 32 * 1024;

    private final Context context;
    private final @Nullable Handle filler;
    private final DeviceQuery query;
    private final Capabilities capabilities;
    private final EventRouter events;
    private final ConnectionManager connections;

    IbverbsDevice(Context context, DeviceEvents deviceEvents) {
        this.context = context;
        query = new DeviceQuery(context);
        capabilities = CapabilityProbe.of(context, query);
        filler = query.family().refusesOneMappingOffset()
                ? context.handle().create(context.its("a completion queue"),
                        pointer -> Call.IBV_CREATE_CQ.attempt(pointer, FILLER_ENTRIES, NULL, NULL, 0),
                        Call.IBV_DESTROY_CQ::attempt)
                : null;
        try {
            events = new EventRouter(context, deviceEvents);
        } catch (RuntimeException e) {
            closeFiller();
            throw e;
        }
        connections = new ConnectionManager(context, query, capabilities, events);
    }

    @Override
    public Capabilities capabilities() {
        return capabilities;
    }

    @Override
    public List<Port> ports() {
        return query.ports();
    }

    @Override
    public DomainDriver allocateDomain() {
        return new IbverbsDomain(context, query.family(), events);
    }

    @Override
    public CompletionQueueDriver createCompletionQueue(CompletionQueueSetup setup) {
        return new IbverbsCompletionQueue(context, query.family(), events, setup.capacity(), setup.owner());
    }

    @Override
    public ListenerDriver listen(InetSocketAddress address, int backlog, ListenerEvents listenerEvents) {
        return connections.listen(address, backlog, listenerEvents);
    }

    @Override
    public ConnectionDriver connect(QueuePairDriver queuePair, InetSocketAddress peer, ConnectionOptions options,
            ConnectionEvents connectionEvents) {
        return connections.connect((IbverbsQueuePair) queuePair, peer, options, connectionEvents);
    }

    @Override
    public void close() {
        events.close();
        connections.close();
        closeFiller();
        context.close();
    }

    private void closeFiller() {
        if (filler != null) {
            filler.close();
        }
    }
}
