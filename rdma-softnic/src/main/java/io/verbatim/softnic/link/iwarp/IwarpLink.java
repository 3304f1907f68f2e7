package io.verbatim.softnic.link.iwarp;

import io.verbatim.AddressVector;
import io.verbatim.Capabilities;
import io.verbatim.ConnectionOptions;
import io.verbatim.Feature;
import io.verbatim.Gid;
import io.verbatim.GidEntry;
import io.verbatim.Limit;
import io.verbatim.Operation;
import io.verbatim.Port;
import io.verbatim.QueuePairType;
import io.verbatim.Transport;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.internal.CmEvents;
import io.verbatim.softnic.adapter.Adapter;
import io.verbatim.softnic.adapter.Channel;
import io.verbatim.softnic.adapter.Link;
import io.verbatim.softnic.adapter.ManagedQueuePair;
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
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.ProtocolFamily;
import java.net.StandardProtocolFamily;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.Map;

/** An adapter's place on an IP network as an iWARP device. It has a socket only for each listener and connection. */
public final class IwarpLink implements Link {
    /** {@code verbatim.mpa-revision}. */
    public static final Option<Integer> MPA_REVISION = Option
            .integer("mpa-revision", "The MPA revision with which the iwarp link connects; it accepts both",
                    MpaFrame.ENHANCED_REVISION, MpaFrame.FIRST_REVISION, MpaFrame.ENHANCED_REVISION)
            .shared();

    static final String DESCRIPTORS_REMEDY = "Each connection takes a file descriptor and a port: close some, or raise"
            + " the limit (ulimit -n).";
    /** What Linux's siw can send, so that a program which runs here runs there. */
    private static final int PRIVATE_DATA_BYTES = 255 - MpaFrame.Terms.BYTES;
    /** Offsets and sizes have 32 bits, which some peers take as signed. */
    private static final long MESSAGE_BYTES = 1L << 31;
    private static final int LARGEST_FPDU_BYTES = 16 * 1024;
    private static final int SMALLEST_FPDU_BYTES = 256;
    // With TCP's timestamps.
    private static final int IPV4_AND_TCP_BYTES = 52;
    private static final int IPV6_AND_TCP_BYTES = 72;
    private static final int LARGEST_MTU = 4096;

    final Adapter adapter;
    final InetAddress address;
    final int revision;
    /** The size of a full FPDU: that of a TCP segment, where that is known and not large. */
    final int fpduBytes;
    final EventCounts<Event> counts = new EventCounts<>(Event.class);
    final BlockPool blocks = new BlockPool();
    final Closings closings = new Closings(this);
    final Reactor reactor;
    private final Port port;

    private IwarpLink(Adapter adapter, InetAddress address, int revision) throws IOException {
        this.adapter = adapter;
        this.address = address;
        this.revision = revision;
        try (SocketChannel probe = SocketChannel.open(family())) {
            probe.bind(new InetSocketAddress(address, 0));
        }
        NetworkInterface network = address.isLoopbackAddress() ? null : NetworkInterface.getByInetAddress(address);
        int headers = address instanceof Inet4Address ? IPV4_AND_TCP_BYTES : IPV6_AND_TCP_BYTES;
        fpduBytes = network == null
                ? LARGEST_FPDU_BYTES
                : Math.clamp(network.getMTU() - headers, SMALLEST_FPDU_BYTES, LARGEST_FPDU_BYTES) & -Fpdu.ALIGNMENT;
        port = Port.of(Adapter.PORT, Port.State.ACTIVE)
                .withMtu(Math.min(Integer.highestOneBit(fpduBytes), LARGEST_MTU), LARGEST_MTU)
                .withGids(List.of(GidEntry.of(0, Gid.of(address), GidEntry.Type.INFINIBAND)));
        reactor = new Reactor("verbatim-" + adapter + "-iwarp");
    }

    /** Checks the address, and starts the link's thread. */
    public static IwarpLink open(Adapter adapter, Settings settings) {
        InetAddress address = settings.get(LinkOptions.ADDRESS);
        String action = "Cannot open " + adapter + " with verbatim.link=iwarp at " + address.getHostAddress() + ": ";
        if (adapter.transport() != Transport.IWARP) {
            throw new VerbsException(Reason.CONFIGURATION, action + "it is set up for " + adapter.transport()
                    + ". Choose its iWARP variant with the provider's options, if it has one, or another link.");
        }
        if (address.isAnyLocalAddress() || address.isMulticastAddress()) {
            throw new VerbsException(Reason.CONFIGURATION,
                    action + "a device has one address, which its peers use. Set verbatim.address to it.");
        }
        try {
            IwarpLink link = new IwarpLink(adapter, address, settings.get(MPA_REVISION));
            link.reactor.start();
            return link;
        } catch (IOException | UnsupportedOperationException refused) {
            throw new VerbsException(Reason.UNAVAILABLE,
                    action + refused.getMessage() + ". Set verbatim.address to an address of this host.", refused);
        }
    }

    ProtocolFamily family() {
        return address instanceof Inet4Address ? StandardProtocolFamily.INET : StandardProtocolFamily.INET6;
    }

    @Override
    public Capabilities restrict(Capabilities offered) {
        return offered.toBuilder().type(QueuePairType.UC, false).type(QueuePairType.UD, false)
                .operation(Operation.SEND_WITH_IMMEDIATE, false).operation(Operation.WRITE_WITH_IMMEDIATE, false)
                .feature(Feature.MANUAL_CONNECTION, false).feature(Feature.SEND_QUEUE_DRAIN, false)
                .feature(Feature.MASKED_ATOMICS_32, false).limit(Limit.ADDRESS_HANDLES, 0)
                .limit(Limit.MESSAGE_BYTES, Math.min(offered.limit(Limit.MESSAGE_BYTES), MESSAGE_BYTES))
                .limit(Limit.CONNECT_DATA_BYTES, PRIVATE_DATA_BYTES).limit(Limit.ACCEPT_DATA_BYTES, PRIVATE_DATA_BYTES)
                .limit(Limit.REJECT_DATA_BYTES, PRIVATE_DATA_BYTES).build();
    }

    @Override
    public Carrier carrier() {
        return Carrier.STREAM;
    }

    @Override
    public Port port() {
        return port;
    }

    /** No request of iWARP carries one. */
    @Override
    public long macOf(AddressVector path) {
        return 0;
    }

    @Override
    public Channel attach(SoftQueuePair queuePair) {
        return new IwarpChannel(queuePair);
    }

    /** The wildcard stands for the link's one address. */
    @Override
    public ListenerDriver listen(InetSocketAddress wanted, int backlog, ListenerEvents events) {
        InetAddress host = wanted.getAddress();
        if (host == null || !(host.isAnyLocalAddress() || host.equals(address))) {
            throw new VerbsException(Reason.INVALID_ARGUMENT, "Cannot listen on " + CmEvents.describe(wanted) + ": "
                    + adapter + " has only the address " + address.getHostAddress() + ". Use it, or set"
                    + " verbatim.address.");
        }
        return IwarpListener.open(this, wanted.getPort(), IwarpListener.HalfOpenLimits.DEFAULT, events);
    }

    @Override
    public ConnectionDriver connect(QueuePairDriver queuePair, InetSocketAddress peer, ConnectionOptions options,
            ConnectionEvents events) {
        ManagedQueuePair managed = new ManagedQueuePair(adapter, queuePair);
        InetAddress host = peer.getAddress();
        String action = "Cannot connect to " + CmEvents.describe(peer) + ": ";
        if (host == null || host.isMulticastAddress() || host instanceof Inet4Address != address instanceof Inet4Address
                || (address.isLoopbackAddress() && !host.isLoopbackAddress() && !host.isAnyLocalAddress())) {
            throw new VerbsException(Reason.UNREACHABLE,
                    action + "it cannot be reached from " + address.getHostAddress()
                            + ". Set verbatim.address to an address of this host on the peer's network.");
        }
        Wire wire;
        try {
            wire = Wire.towards(this, host.isAnyLocalAddress() ? new InetSocketAddress(address, peer.getPort()) : peer);
        } catch (IOException refused) {
            throw new VerbsException(Reason.EXHAUSTED, action + refused.getMessage() + ". " + DESCRIPTORS_REMEDY,
                    refused);
        }
        IwarpConnection connection = new IwarpConnection(this, wire, managed, options, events);
        connection.connect();
        return connection;
    }

    @Override
    public boolean progress() {
        return reactor.polled.poll();
    }

    @Override
    public void expectSleep() {
        reactor.turn.recall();
    }

    @Override
    public Map<String, Long> counters() {
        return counts.snapshot();
    }

    @Override
    public void close() {
        closings.finishAll();
        reactor.stop();
    }
}
