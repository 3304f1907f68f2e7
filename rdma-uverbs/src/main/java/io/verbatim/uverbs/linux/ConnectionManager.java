package io.verbatim.uverbs.linux;

import io.verbatim.ConnectionOptions;
import io.verbatim.Gid;
import io.verbatim.Limit;
import io.verbatim.Port;
import io.verbatim.Transport;
import io.verbatim.VerbsException;
import io.verbatim.internal.CmEvents;
import io.verbatim.spi.ConnectionDriver;
import io.verbatim.spi.ConnectionEvents;
import io.verbatim.spi.ListenerDriver;
import io.verbatim.spi.ListenerEvents;
import io.verbatim.spi.QueuePairDriver;
import io.verbatim.spi.Settings;
import io.verbatim.uverbs.DeviceAttributes;
import io.verbatim.uverbs.VendorData;
import io.verbatim.uverbs.linux.CmChannel.Notice;
import io.verbatim.uverbs.linux.CmChannel.Offer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The listeners and connections of one device: opens the kernel's manager at first need, and hands its events out. */
final class ConnectionManager implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ConnectionManager.class);

    private final SysfsDevice device;
    private final long rawGuid;
    private final Settings settings;
    private final DeviceQueries queries;
    private final EventLoop loop;
    private final Runnable onRemoval;
    private final Map<Long, Consumer<Notice>> handlers = new ConcurrentHashMap<>();
    private final AtomicLong lastToken = new AtomicLong();
    private @Nullable CmChannel channel;
    private @Nullable DeviceAttributes attributes;

    ConnectionManager(SysfsDevice device, Settings settings, DeviceQueries queries, EventLoop loop,
            Runnable onRemoval) {
        this.device = device;
        this.rawGuid = device.rawGuid();
        this.settings = settings;
        this.queries = queries;
        this.loop = loop;
        this.onRemoval = onRemoval;
    }

    ListenerDriver listen(InetSocketAddress address, int backlog, ListenerEvents events) {
        return CmListener.start(this, address, backlog, events);
    }

    ConnectionDriver connect(QueuePairDriver queuePair, InetSocketAddress peer, ConnectionOptions options,
            ConnectionEvents events) {
        DeviceChecks.requireAnyActive(device, "connect to " + CmEvents.describe(peer));
        CmConnection connection = new CmConnection(this, queuePair, peer, options, events);
        connection.connect(sourceTowards(peer.getAddress()));
        return connection;
    }

    /**
     * The kernel's software devices raise no event when they are removed, but wait until every process has closed
     * them. Only an id that is bound to the device hears of it. This one never listens, and takes its port from a space
     * that connections do not use.
     */
    void watchForRemoval() {
        try {
            for (InetAddress address : sourceCandidates().limit(1).toList()) {
                int id = channel().createId(newToken(), CmAbi.RDMA_PS_IPOIB);
                if (channel().bind(id, new InetSocketAddress(address, 0)) != 0 || !isOurs(channel().binding(id))) {
                    channel().destroyId(id);
                }
            }
        } catch (VerbsException unusable) {
            LOG.debug("The removal of {} will go unreported: {}", device.name(), unusable.getMessage());
        }
    }

    SysfsDevice device() {
        return device;
    }

    boolean isOurs(CmChannel.Binding binding) {
        return binding.rawGuid() == rawGuid;
    }

    synchronized CmChannel channel() {
        if (channel == null) {
            CmChannel opened = new CmChannel(device.connectionManagerNode());
            loop.watch(opened.descriptor(), () -> dispatchAll(opened));
            channel = opened;
        }
        return channel;
    }

    /** This end's offer, with the read depths lowered to what the device can do. */
    synchronized Offer offer(QueuePairDriver queuePair, ConnectionOptions options) {
        if (attributes == null) {
            attributes = queries.attributes(VendorData.NONE);
        }
        return new Offer(queuePair.number(), options.privateData(),
                (int) Math.min(options.readDepth(), attributes.limit(Limit.RESPONDER_DEPTH)),
                (int) Math.min(options.readDepth(), attributes.limit(Limit.INITIATOR_DEPTH)), options.retryCount(),
                options.rnrRetryCount());
    }

    long newToken() {
        return lastToken.incrementAndGet();
    }

    void subscribe(long token, Consumer<Notice> handler) {
        handlers.put(token, handler);
    }

    void unsubscribe(long token) {
        handlers.remove(token);
    }

    /** The event loop has ended by now. Closing the file frees every id that is left. */
    @Override
    public synchronized void close() {
        if (channel != null) {
            channel.close();
        }
    }

    private boolean dispatchAll(CmChannel events) {
        for (Notice event = events.nextEvent(); event != null; event = events.nextEvent()) {
            Consumer<Notice> handler = handlers.get(event.token());
            if (handler != null) {
                handler.accept(event);
            } else if (event.type() == CmEvents.CONNECT_REQUEST) {
                events.reject(event.id(), new byte[0]);
            }
            if (event.type() == CmEvents.DEVICE_REMOVAL) {
                onRemoval.run();
            }
        }
        return true;
    }

    /**
     * Left to itself the kernel would follow the routing table, perhaps to another device than the queue pair's. So
     * name the configured GID's address, or else the device's address that is most like the peer's.
     */
    private Optional<InetAddress> sourceTowards(@Nullable InetAddress peer) {
        if (peer == null || peer.isLinkLocalAddress()) {
            return Optional.empty();
        }
        return sourceCandidates().filter(address -> address.getClass() == peer.getClass())
                .max(Comparator.comparingInt(address -> commonPrefixBits(address, peer)));
    }

    private Stream<InetAddress> sourceCandidates() {
        return queries.ports().stream().filter(port -> port.number() == settings.portNumber().orElse(port.number()))
                .flatMap(this::addressesOf).filter(address -> !address.isLinkLocalAddress());
    }

    private Stream<InetAddress> addressesOf(Port port) {
        if (device.identity().transport() != Transport.ROCE) {
            return device.addresses(port.number());
        }
        return port.gids().stream().filter(entry -> entry.index() == settings.gidIndex().orElse(entry.index()))
                .map(entry -> entry.gid().toAddress());
    }

    private static int commonPrefixBits(InetAddress first, InetAddress second) {
        long high = Gid.of(first).high() ^ Gid.of(second).high();
        long low = Gid.of(first).low() ^ Gid.of(second).low();
        return high != 0 ? Long.numberOfLeadingZeros(high) : Long.SIZE + Long.numberOfLeadingZeros(low);
    }
}
