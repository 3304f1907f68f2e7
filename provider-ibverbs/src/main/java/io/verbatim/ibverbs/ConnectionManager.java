package io.verbatim.ibverbs;

import static io.verbatim.ibverbs.abi.Constants.RDMA_PS_TCP;
import static io.verbatim.ibverbs.abi.Pointers.NULL;

import io.verbatim.Capabilities;
import io.verbatim.ConnectionOptions;
import io.verbatim.ibverbs.abi.Call;
import io.verbatim.ibverbs.abi.CmStructs.CmEventStruct;
import io.verbatim.ibverbs.abi.CmStructs.ConnParam;
import io.verbatim.ibverbs.abi.CmStructs.EventChannel;
import io.verbatim.ibverbs.abi.Pointers;
import io.verbatim.spi.ConnectionDriver;
import io.verbatim.spi.ConnectionEvents;
import io.verbatim.spi.ListenerDriver;
import io.verbatim.spi.ListenerEvents;
import io.verbatim.spi.linux.CmEvents;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A device's {@code rdma_event_channel} and the identifiers on it. Its monitor guards them all, from the event thread
 * too, so none is destroyed while it is used or has an event unacknowledged.
 *
 * <p>
 * No queue pair is ever attached to an identifier. librdmacm would need it to come from its own context, which every
 * user in the process shares, events included.
 */
final class ConnectionManager implements AutoCloseable {
    /** What is needed of an {@code rdma_cm_event}, copied so that it can be acknowledged at once. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared, and the SPI passes private data as an array.
    record Event(int type, int status, long id, byte[] privateData, int responderDepth, int initiatorDepth) {
    }

    private final Context context;
    private final DeviceQuery query;
    private final Capabilities capabilities;
    private final EventRouter events;
    private final Map<Long, Identifier> identifiers = new HashMap<>();
    private long channel = NULL;
    private boolean closed;

    ConnectionManager(Context context, DeviceQuery query, Capabilities capabilities, EventRouter events) {
        this.context = context;
        this.query = query;
        this.capabilities = capabilities;
        this.events = events;
    }

    synchronized ListenerDriver listen(InetSocketAddress address, int backlog, ListenerEvents listenerEvents) {
        return new IbverbsListener(this, address, backlog, listenerEvents);
    }

    synchronized ConnectionDriver connect(IbverbsQueuePair queuePair, InetSocketAddress peer, ConnectionOptions options,
            ConnectionEvents connectionEvents) {
        IbverbsConnection connection = new IbverbsConnection(this, newIdentifier(), peer, queuePair, options,
                connectionEvents);
        connection.connect();
        return connection;
    }

    Context context() {
        return context;
    }

    DeviceQuery query() {
        return query;
    }

    Capabilities capabilities() {
        return capabilities;
    }

    Identifier newIdentifier() {
        String action = context.its("use the connection manager");
        if (closed) {
            throw context.handle().closed();
        }
        if (channel == NULL) {
            open(action);
        }
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment id = arena.allocate(ValueLayout.JAVA_LONG);
            Call.RDMA_CREATE_ID.require(action, channel, id.address(), NULL, RDMA_PS_TCP);
            return adopt(id.get(ValueLayout.JAVA_LONG, 0));
        }
    }

    /** Takes charge of an {@code rdma_cm_id}. */
    Identifier adopt(long id) {
        Identifier identifier = new Identifier(new Handle(context.its("a connection"), id, pointer -> {
            identifiers.remove(pointer);
            return Call.RDMA_DESTROY_ID.attempt(pointer);
        }, List.of()));
        identifiers.put(id, identifier);
        return identifier;
    }

    /** The event thread must have stopped. */
    @Override
    public synchronized void close() {
        closed = true;
        List.copyOf(identifiers.values()).forEach(Identifier::destroy);
        if (channel != NULL) {
            Call.RDMA_DESTROY_EVENT_CHANNEL.attempt(channel);
            channel = NULL;
            if (events.isDead()) {
                releaseRemovedDevices();
            }
        }
    }

    private void open(String action) {
        long opened = Call.RDMA_CREATE_EVENT_CHANNEL.require(action);
        try {
            events.watch(EventChannel.FD.get(EventChannel.PREFIX.at(opened)), this::readEvent);
        } catch (RuntimeException e) {
            Call.RDMA_DESTROY_EVENT_CHANNEL.attempt(opened);
            throw e;
        }
        channel = opened;
    }

    /** librdmacm keeps a context open, which holds a soft device's removal up, until it next lists the devices. */
    private static void releaseRemovedDevices() {
        long list = Call.RDMA_GET_DEVICES.attempt(NULL);
        if (list > 0) {
            Call.RDMA_FREE_DEVICES.attempt(list);
        }
    }

    private synchronized long readEvent() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment slot = arena.allocate(ValueLayout.JAVA_LONG);
            long result = Call.RDMA_GET_CM_EVENT.attempt(channel, slot.address());
            if (result < 0) {
                return result;
            }
            MemorySegment struct = CmEventStruct.PREFIX.at(slot.get(ValueLayout.JAVA_LONG, 0));
            Event event = copy(struct);
            Identifier target = identifiers
                    .get(event.type() == CmEvents.CONNECT_REQUEST ? CmEventStruct.LISTEN_ID.get(struct) : event.id());
            Call.RDMA_ACK_CM_EVENT.attempt(struct.address());
            if (target != null) {
                target.deliver(event);
            }
            if (event.type() == CmEvents.DEVICE_REMOVAL) {
                events.deviceDied();
            }
            return 0;
        }
    }

    private static Event copy(MemorySegment struct) {
        MemorySegment peer = CmEventStruct.CONN.of(struct);
        return new Event(CmEventStruct.EVENT.get(struct), CmEventStruct.STATUS.get(struct),
                CmEventStruct.ID.get(struct),
                Pointers.bytes(ConnParam.PRIVATE_DATA.get(peer), ConnParam.PRIVATE_DATA_LEN.get(peer)),
                ConnParam.RESPONDER_RESOURCES.get(peer), ConnParam.INITIATOR_DEPTH.get(peer));
    }
}
