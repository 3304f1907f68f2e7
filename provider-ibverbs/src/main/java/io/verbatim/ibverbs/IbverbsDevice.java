package io.verbatim.ibverbs;

import io.verbatim.Capabilities;
import io.verbatim.ConnectionOptions;
import io.verbatim.Port;
import io.verbatim.spi.CompletionQueueDriver;
import io.verbatim.spi.CompletionQueueOwner;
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

/** An open device: a context of its own, its event thread and, from the first connection on, a connection manager. */
final class IbverbsDevice implements DeviceDriver {
    private final Context context;
    private final DeviceQuery query;
    private final Capabilities capabilities;
    private final EventRouter events;
    private final ConnectionManager connections;

    IbverbsDevice(Context context, DeviceEvents deviceEvents) {
        this.context = context;
        query = new DeviceQuery(context);
        capabilities = CapabilityProbe.of(context, query);
        events = new EventRouter(context, deviceEvents);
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
    public CompletionQueueDriver createCompletionQueue(int capacity, boolean singleThreaded,
            CompletionQueueOwner owner) {
        return new IbverbsCompletionQueue(context, events, capacity, owner);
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
        context.close();
    }
}
