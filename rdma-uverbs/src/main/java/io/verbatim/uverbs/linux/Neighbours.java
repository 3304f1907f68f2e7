package io.verbatim.uverbs.linux;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import io.verbatim.AddressVector;
import io.verbatim.Gid;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.uverbs.kernel.Uverbs.Neighbour;
import io.verbatim.uverbs.linux.Netlink.Answer;
import io.verbatim.uverbs.linux.NetlinkAbi.Link;
import io.verbatim.uverbs.linux.NetlinkAbi.Route;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/** Reads the next hop of a RoCE path from the kernel's route, neighbour and link tables. */
final class Neighbours {
    private static final long IPV4_MULTICAST_MAC = 0x0100_5e00_0000L;
    private static final long IPV4_MULTICAST_GROUP_BITS = 0x7f_ffffL;
    private static final long IPV6_MULTICAST_MAC = 0x3333_0000_0000L;
    private static final long IPV6_MULTICAST_GROUP_BITS = 0xffff_ffffL;

    private Neighbours() {
    }

    /** The kernel must have resolved the path just before. */
    static Neighbour resolve(AddressVector path, Gid source, int interfaceIndex) {
        Gid destination = path.gid().orElseThrow(() -> unresolved(path));
        Answer link = Netlink.ask(NetlinkAbi.RTM_GETLINK, Link.STRUCT.createWith(Link.INTERFACE, interfaceIndex),
                Map.of()).orElseThrow(() -> unresolved(path));
        if (destination.toAddress().isMulticastAddress()) {
            return new Neighbour(destination.isIpv4()
                    ? IPV4_MULTICAST_MAC | (destination.low() & IPV4_MULTICAST_GROUP_BITS)
                    : IPV6_MULTICAST_MAC | (destination.low() & IPV6_MULTICAST_GROUP_BITS), vlanOf(link));
        }
        MemorySegment mac = route(source, destination, interfaceIndex)
                .flatMap(route -> Route.TYPE.get(route.body()) == NetlinkAbi.RTN_LOCAL
                        ? Optional.ofNullable(link.attributes().get(NetlinkAbi.IFLA_ADDRESS))
                        : nextHop(route, destination, interfaceIndex))
                .orElseThrow(() -> unresolved(path));
        long number = 0;
        for (byte part : mac.toArray(JAVA_BYTE)) {
            number = (number << Byte.SIZE) | Byte.toUnsignedInt(part);
        }
        return new Neighbour(number, vlanOf(link));
    }

    static VerbsException unresolved(AddressVector path) {
        return new VerbsException(Reason.UNREACHABLE, "The kernel knows no Ethernet address for the path from " + path
                + ". Check that the peer answers ping from the interface of the source GID.");
    }

    private static Optional<Answer> route(Gid source, Gid destination, int interfaceIndex) {
        byte[] from = source.toAddress().getAddress();
        byte[] to = destination.toAddress().getAddress();
        MemorySegment question = Route.STRUCT.createWith(Route.FAMILY, familyOf(destination));
        Route.SOURCE_BITS.set(question, (long) from.length * Byte.SIZE);
        Route.DESTINATION_BITS.set(question, (long) to.length * Byte.SIZE);
        byte[] outgoing =
                ByteBuffer.allocate(Integer.BYTES).order(ByteOrder.nativeOrder()).putInt(interfaceIndex).array();
        return Netlink.ask(NetlinkAbi.RTM_GETROUTE, question,
                Map.of(NetlinkAbi.RTA_SRC, from, NetlinkAbi.RTA_DST, to, NetlinkAbi.RTA_OIF, outgoing));
    }

    private static Optional<MemorySegment> nextHop(Answer route, Gid destination, int interfaceIndex) {
        MemorySegment gateway = route.attributes().get(NetlinkAbi.RTA_GATEWAY);
        byte[] address = gateway == null ? destination.toAddress().getAddress() : gateway.toArray(JAVA_BYTE);
        MemorySegment question = NetlinkAbi.Neighbour.STRUCT.createWith(NetlinkAbi.Neighbour.INTERFACE, interfaceIndex);
        NetlinkAbi.Neighbour.FAMILY.set(question, familyOf(destination));
        return Netlink.ask(NetlinkAbi.RTM_GETNEIGH, question, Map.of(NetlinkAbi.NDA_DST, address))
                .map(neighbour -> neighbour.attributes().get(NetlinkAbi.NDA_LLADDR));
    }

    private static OptionalInt vlanOf(Answer link) {
        Map<Integer, MemorySegment> info =
                Netlink.attributesOf(link.attributes().getOrDefault(NetlinkAbi.IFLA_LINKINFO, MemorySegment.NULL));
        MemorySegment kind = info.get(NetlinkAbi.IFLA_INFO_KIND);
        if (kind == null || !kind.getString(0).equals("vlan")) {
            return OptionalInt.empty();
        }
        MemorySegment id = Netlink.attributesOf(info.getOrDefault(NetlinkAbi.IFLA_INFO_DATA, MemorySegment.NULL))
                .get(NetlinkAbi.IFLA_VLAN_ID);
        return id == null ? OptionalInt.empty() : OptionalInt.of(id.get(JAVA_SHORT_UNALIGNED, 0));
    }

    private static int familyOf(Gid gid) {
        return gid.isIpv4() ? NetlinkAbi.AF_INET : NetlinkAbi.AF_INET6;
    }
}
