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
import io.verbatim.internal.CmEvents;
import io.verbatim.spi.ConnectionDriver;
import io.verbatim.spi.ConnectionEvents;
import io.verbatim.spi.ListenerDriver;
import io.verbatim.spi.ListenerEvents;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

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

    /** So many peers may ignore TCP's handshake before further iWARP connections have to queue. */
    private static final int CONNECTING_THREADS = 4;
    private static final Duration CLOSING_PATIENCE = Duration.ofMillis(500);

    private final Context context;
    private final DeviceQuery query;
    private final Capabilities capabilities;
    private final EventRouter events;
    private final Map<Long, Identifier> identifiers = new HashMap<>();
    private final ThreadPoolExecutor connecting;
    private long channel = NULL;
    private boolean closed;

    ConnectionManager(Context context, DeviceQuery query, Capabilities capabilities, EventRouter events) {
        this.context = context;
        this.query = query;
        this.capabilities = capabilities;
        this.events = events;
        connecting = new ThreadPoolExecutor(CONNECTING_THREADS, CONNECTING_THREADS, 1, TimeUnit.MILLISECONDS,
                new LinkedBlockingQueue<>(), Thread.ofPlatform().daemon().name(threadName("connect")).factory());
        connecting.allowCoreThreadTimeOut(true);
    }

    synchronized ListenerDriver listen(InetSocketAddress address, int backlog, ListenerEvents listenerEvents) {
        return new IbverbsListener(this, address, backlog, listenerEvents);
    }

    synchronized ConnectionDriver connect(IbverbsQueuePair queuePair, InetSocketAddress peer, ConnectionOptions options,
            ConnectionEvents connectionEvents) {
        IbverbsConnection connection =
                new IbverbsConnection(this, newIdentifier(queuePair.handle()), peer, queuePair, options,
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

    /** Runs a call that may block for minutes, without this monitor and off the event thread. */
    void offload(Runnable call) {
        connecting.execute(call);
    }

    /** An identifier that keeps the given objects from being freed before it. */
    Identifier newIdentifier(Handle... keeps) {
        String action = context.its("use the connection manager");
        if (closed) {
            throw context.handle().closed();
        }
        if (channel == NULL) {
            open(action);
        }
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment id = arena.allocate(ValueLayout.JAVA_LONG);
            return register(context.handle().create(context.its("a connection"), _ -> {
                long result = Call.RDMA_CREATE_ID.attempt(channel, id.address(), NULL, RDMA_PS_TCP);
                return result < 0 ? result : id.get(ValueLayout.JAVA_LONG, 0);
            }, this::destroy, keeps));
        }
    }

    /** Takes charge of the {@code rdma_cm_id} that came with a request. */
    Identifier adopt(long id) {
        return register(new Handle(context.its("a connection"), id, this::destroy, List.of()));
    }

    /** The event thread must have stopped. */
    @Override
    public void close() {
        synchronized (this) {
            closed = true;
            connecting.shutdown();
            if (identifiers.isEmpty()) {
                destroyAll();
                return;
            }
        }
        // What is left are iWARP requests without an answer, which the kernel cannot cancel.
        try {
            Thread.ofPlatform().daemon().name(threadName("close")).start(this::destroyAll).join(CLOSING_PATIENCE);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized void destroyAll() {
        List.copyOf(identifiers.values()).forEach(Identifier::destroy);
        if (channel != NULL) {
            Call.RDMA_DESTROY_EVENT_CHANNEL.attempt(channel);
            channel = NULL;
            if (events.isDead()) {
                releaseRemovedDevices();
            }
        }
    }

    private Identifier register(Handle id) {
        Identifier identifier = new Identifier(id);
        identifiers.put(id.address(), identifier);
        return identifier;
    }

    private long destroy(long id) {
        identifiers.remove(id);
        return Call.RDMA_DESTROY_ID.attempt(id);
    }

    private String threadName(String job) {
        return "verbatim-ibverbs-" + context.name() + "-" + job;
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
