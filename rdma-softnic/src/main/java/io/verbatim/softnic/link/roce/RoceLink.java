package io.verbatim.softnic.link.roce;

import io.verbatim.AddressVector;
import io.verbatim.Capabilities;
import io.verbatim.ConnectionOptions;
import io.verbatim.Gid;
import io.verbatim.GidEntry;
import io.verbatim.Limit;
import io.verbatim.Port;
import io.verbatim.Transport;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.internal.CmEvents;
import io.verbatim.softnic.adapter.Adapter;
import io.verbatim.softnic.adapter.Channel;
import io.verbatim.softnic.adapter.Link;
import io.verbatim.softnic.adapter.SoftQueuePair;
import io.verbatim.softnic.fault.Carrier;
import io.verbatim.softnic.link.EventCounts;
import io.verbatim.softnic.link.LinkOptions;
import io.verbatim.spi.ConnectionDriver;
import io.verbatim.spi.ConnectionEvents;
import io.verbatim.spi.ListenerDriver;
import io.verbatim.spi.ListenerEvents;
import io.verbatim.spi.Option;
import io.verbatim.spi.QueuePairDriver;
import io.verbatim.spi.Settings;
import java.io.IOException;
import java.net.BindException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** An adapter's place on an IP network: one address, which is its only GID, and one UDP socket there. */
public final class RoceLink implements Link {
    /** {@code verbatim.udp-port}. */
    public static final Option<Integer> UDP_PORT = Option.integer("udp-port",
            "The UDP port of the roce link, at both ends; other RoCE devices use only the default", 4791, 1, 65_535)
            .shared();

    static final SecureRandom RANDOM = new SecureRandom();
    /** Between the bursts of packets that no window holds back. */
    static final long PAUSE_NANOS = TimeUnit.MICROSECONDS.toNanos(500);

    private static final int SMALLEST_MTU = 256;
    private static final int LARGEST_BURST = 64;
    /** A packet takes up to twice its size of a socket's buffer. */
    private static final int BUFFER_BYTES_PER_BYTE = 2;
    private static final int KNOWN_PEERS = 1024;
    private static final long LOCALLY_ADMINISTERED_MAC = 0x02L << 40;
    private static final long MAC_SUFFIX_MASK = (1L << 40) - 1;
    private static final Duration LONGEST_STOP = Duration.ofSeconds(5);

    final Adapter adapter;
    final EventCounts<PacketEvent> counts = new EventCounts<>(PacketEvent.class);
    final Wire wire;
    final int mtu;
    // Two, so that the receiving thread's answers do not wait for the posting threads' copies.
    final Outbox requests;
    final Outbox answers;
    /** The RC queue pairs that wait for an answer. */
    final AtomicInteger busySenders = new AtomicInteger();
    /** How many full packets this socket holds. A peer's is taken to be alike. */
    private final int socketPackets;
    /** A cache that spares datagrams the making of an address. Entries are immutable, so races are harmless. */
    private final @Nullable Endpoint[] peers = new Endpoint[KNOWN_PEERS];
    private final ConnectionManager connections;
    private final Port port;
    private final Inbox inbox;
    private final Thread receiver;

    private RoceLink(Adapter adapter, Endpoint local) throws IOException {
        this.adapter = adapter;
        mtu = mtuAt(local);
        wire = Wire.open(local, counts);
        wire.injectFrom(adapter.injector());
        requests = new Outbox(wire);
        answers = new Outbox(wire);
        socketPackets = wire.receiveBufferBytes / (BUFFER_BYTES_PER_BYTE * mtu);
        port = Port.of(Adapter.PORT, Port.State.ACTIVE).withMtu(mtu, Packet.LARGEST_MTU)
                .withGids(List.of(GidEntry.of(0, local.gid(), GidEntry.Type.ROCE_V2)));
        connections = new ConnectionManager(this);
        inbox = new Inbox(this);
        receiver = Thread.ofPlatform().name("verbatim-" + adapter + "-roce").daemon()
                .inheritInheritableThreadLocals(false).unstarted(inbox);
    }

    /** Binds the socket, and starts the thread that receives. */
    public static RoceLink open(Adapter adapter, Settings settings) {
        InetAddress address = settings.get(LinkOptions.ADDRESS);
        Endpoint local = Endpoint.of(new InetSocketAddress(address, settings.get(UDP_PORT)));
        String action =
                "Cannot open " + adapter + " with verbatim.link=roce at " + CmEvents.describe(local.socket()) + ": ";
        if (adapter.transport() != Transport.ROCE) {
            throw new VerbsException(Reason.CONFIGURATION, action + "it is set up for " + adapter.transport()
                    + ". Choose its RoCE variant with the provider's options, or another link.");
        }
        if (!local.unicast()) {
            throw new VerbsException(Reason.CONFIGURATION,
                    action + "a device has one address, which its peers use. Set verbatim.address to it.");
        }
        try {
            RoceLink link = new RoceLink(adapter, local);
            link.receiver.start();
            return link;
        } catch (IOException | UnsupportedOperationException refused) {
            throw explain(action, address, refused);
        }
    }

    private static VerbsException explain(String action, InetAddress address, Exception refused) {
        if (refused instanceof BindException && canBind(address)) {
            return new VerbsException(Reason.ADDRESS_IN_USE, action + refused.getMessage() + ". Another device, of this"
                    + " process, another or the kernel, may have that port. Give each its own verbatim.address, such as"
                    + " 127.0.0.2, or all another verbatim.udp-port.", refused);
        }
        return new VerbsException(Reason.UNAVAILABLE,
                action + refused.getMessage() + ". Set verbatim.address to an address of this host.", refused);
    }

    /** Tells a port that is taken from an address that is not ours, for which Java has only one exception. */
    private static boolean canBind(InetAddress address) {
        try (DatagramSocket probe = new DatagramSocket(0, address)) {
            return probe.isBound();
        } catch (SocketException notOurs) {
            return false;
        }
    }

    /** The largest whose packets the network interface carries whole. Most loopback addresses have no interface. */
    private static int mtuAt(Endpoint local) throws SocketException {
        NetworkInterface network = local.loopback()
                ? null
                : NetworkInterface.getByInetAddress(local.address());
        if (network == null) {
            return Packet.LARGEST_MTU;
        }
        int room = network.getMTU() - IpHeader.bytes(local.gid()) - IpHeader.UDP_BYTES - Packet.OVERHEAD_BYTES;
        return Integer.highestOneBit(Math.clamp(room, SMALLEST_MTU, Packet.LARGEST_MTU));
    }

    /** How many packets each busy sender may have unanswered, so that together they fit a socket. */
    int windowShare() {
        return Math.max(1, socketPackets / Math.max(1, busySenders.get()));
    }

    /** How many packets may leave at once where no window applies. A piece of one of our own reads always may. */
    int burstPackets() {
        return Math.clamp(socketPackets, Flights.READ_PIECE_PACKETS, LARGEST_BURST);
    }

    Endpoint endpoint(Gid gid) {
        return endpoint(gid.high(), gid.low());
    }

    Endpoint endpoint(long gidHigh, long gidLow) {
        int slot = Math.floorMod(Long.hashCode(gidHigh ^ gidLow), KNOWN_PEERS);
        Endpoint known = peers[slot];
        if (known == null || known.gid().high() != gidHigh || known.gid().low() != gidLow) {
            InetAddress address = Gid.of(gidHigh, gidLow).toAddress();
            known = Endpoint.of(new InetSocketAddress(address, wire.local.socket().getPort()));
            peers[slot] = known;
        }
        return known;
    }

    void send(Mad mad, Endpoint peer) {
        mad.send(requests, peer);
    }

    /** Returns false if the datagram concerns nothing here. */
    boolean manage(Mad mad, Endpoint source) {
        return CmMessages.isConnectionManagement(mad)
                ? connections.receive(mad, source)
                : Greeting.isGreeting(mad) && Greeting.receive(this, mad, source);
    }

    @Override
    public Capabilities restrict(Capabilities offered) {
        return offered.toBuilder().limit(Limit.CONNECT_DATA_BYTES, CmMessages.REQ_DATA_BYTES)
                .limit(Limit.ACCEPT_DATA_BYTES, CmMessages.REP_DATA_BYTES)
                .limit(Limit.REJECT_DATA_BYTES, CmMessages.REJ_DATA_BYTES).build();
    }

    @Override
    public Carrier carrier() {
        return Carrier.PACKETS;
    }

    @Override
    public Port port() {
        return port;
    }

    /** Made up, since the host finds the next hop itself. */
    @Override
    public long macOf(AddressVector path) {
        return LOCALLY_ADMINISTERED_MAC | (path.gid().map(Gid::low).orElse(0L) & MAC_SUFFIX_MASK);
    }

    @Override
    public Channel attach(SoftQueuePair queuePair) {
        return switch (queuePair.type()) {
            case RC -> new RcChannel(this, queuePair);
            case UC -> new UcChannel(this, queuePair);
            case UD -> new UdChannel(this, queuePair);
        };
    }

    @Override
    public ListenerDriver listen(InetSocketAddress address, int backlog, ListenerEvents events) {
        return connections.listen(address, events);
    }

    @Override
    public ConnectionDriver connect(QueuePairDriver queuePair, InetSocketAddress peer, ConnectionOptions options,
            ConnectionEvents events) {
        return connections.connect(queuePair, peer, options, events);
    }

    @Override
    public boolean progress() {
        return inbox.poll();
    }

    @Override
    public void expectSleep() {
        inbox.turn.recall();
    }

    @Override
    public Map<String, Long> counters() {
        return counts.snapshot();
    }

    /** The port is free when this returns. */
    @Override
    public void close() {
        wire.close();
        inbox.turn.recall();
        try {
            receiver.join(LONGEST_STOP);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
