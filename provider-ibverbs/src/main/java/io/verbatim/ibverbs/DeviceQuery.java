package io.verbatim.ibverbs;

import static io.verbatim.ibverbs.abi.Constants.IBV_LINK_LAYER_ETHERNET;

import io.verbatim.DeviceInfo;
import io.verbatim.Gid;
import io.verbatim.GidEntry;
import io.verbatim.Port;
import io.verbatim.Transport;
import io.verbatim.ibverbs.abi.Call;
import io.verbatim.ibverbs.abi.DeviceStructs.DeviceAttr;
import io.verbatim.ibverbs.abi.DeviceStructs.GidEntryStruct;
import io.verbatim.ibverbs.abi.DeviceStructs.PortAttr;
import io.verbatim.spi.linux.VerbsCodes;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Reads what a device says about itself and its ports. */
final class DeviceQuery {
    private final Context context;
    private final MemorySegment attributes = DeviceAttr.STRUCT.allocate(Arena.ofAuto());
    /** Each {@code ibv_port_attr} as it was at first. A query is slow, and most of what it tells never changes. */
    private final List<MemorySegment> initialPorts;

    DeviceQuery(Context context) {
        this.context = context;
        context.handle().require("query " + context.name(), Call.IBV_QUERY_DEVICE, attributes.address());
        initialPorts = portNumbers().mapToObj(this::port).toList();
    }

    /** The device's {@code ibv_device_attr}. */
    MemorySegment attributes() {
        return attributes;
    }

    Family family() {
        return Family.ofVendor(DeviceAttr.VENDOR_ID.get(attributes));
    }

    /** That of the first port, on a device whose ports differ. */
    Transport transport() {
        if (context.isIwarp()) {
            return Transport.IWARP;
        }
        return PortAttr.LINK_LAYER.get(initialPorts.getFirst()) == IBV_LINK_LAYER_ETHERNET
                ? Transport.ROCE
                : Transport.INFINIBAND;
    }

    long largestMessage() {
        return initialPorts.stream().mapToLong(port -> Integer.toUnsignedLong(PortAttr.MAX_MSG_SZ.get(port))).min()
                .orElse(0);
    }

    DeviceInfo describe() {
        boolean active = initialPorts.stream()
                .anyMatch(port -> VerbsCodes.portState(PortAttr.STATE.get(port)) == Port.State.ACTIVE);
        DeviceInfo info = DeviceInfo.of(IbverbsProvider.NAME, context.name()).withActive(active)
                .withAddresses(addresses())
                .withDetail("guid", HexFormat.of().toHexDigits(Long.reverseBytes(DeviceAttr.NODE_GUID.get(attributes))))
                .withDetail("vendor", "0x%06x".formatted(DeviceAttr.VENDOR_ID.get(attributes)))
                .withDetail("part", Integer.toUnsignedString(DeviceAttr.VENDOR_PART_ID.get(attributes)));
        String firmware = DeviceAttr.FW_VER.of(attributes).getString(0);
        return firmware.isEmpty() ? info : info.withDetail("firmware", firmware);
    }

    List<Port> ports() {
        List<MemorySegment> gids = gids();
        return portNumbers().mapToObj(number -> {
            MemorySegment port = port(number);
            return Port.of(number, VerbsCodes.portState(PortAttr.STATE.get(port)))
                    .withMtu(VerbsCodes.mtuBytes(PortAttr.ACTIVE_MTU.get(port)),
                            VerbsCodes.mtuBytes(Math.max(PortAttr.MAX_MTU.get(port), PortAttr.ACTIVE_MTU.get(port))))
                    .withLid(PortAttr.LID.get(port)).withGids(gids.stream()
                            .filter(gid -> GidEntryStruct.PORT_NUM.get(gid) == number).map(DeviceQuery::gid).toList());
        }).toList();
    }

    /** The addresses of the device's network interfaces: IPv4 first, link-local ones last. */
    List<InetAddress> addresses() {
        // A GID names its Ethernet interface. An IPoIB interface shows only as a child of the same PCI device.
        Set<Integer> indexes = gids().stream().map(GidEntryStruct.NDEV_IFINDEX::get).collect(Collectors.toSet());
        Path siblings = Path.of("/sys/class/infiniband", context.name(), "device", "net");
        boolean ipoib = transport() == Transport.INFINIBAND;
        try {
            return NetworkInterface.networkInterfaces()
                    .filter(link -> indexes.contains(link.getIndex())
                            || (ipoib && Files.exists(siblings.resolve(link.getName()))))
                    .flatMap(NetworkInterface::inetAddresses)
                    // Java names the interface in every IPv6 address, but only a link-local one needs it.
                    .map(address -> address.isLinkLocalAddress() ? address : Gid.of(address).toAddress())
                    .sorted(Comparator
                            .comparing(InetAddress::isLinkLocalAddress).thenComparing(Inet6Address.class::isInstance))
                    .toList();
        } catch (SocketException _) {
            return List.of(); // The machine has no interface with an address.
        }
    }

    private IntStream portNumbers() {
        return IntStream.rangeClosed(1, DeviceAttr.PHYS_PORT_CNT.get(attributes));
    }

    private MemorySegment port(int number) {
        MemorySegment port = PortAttr.PREFIX.allocate(Arena.ofAuto());
        context.handle().require(context.its("query port " + number), Call.IBV_QUERY_PORT, number, port.address());
        return port;
    }

    private List<MemorySegment> gids() {
        int room = initialPorts.stream().mapToInt(PortAttr.GID_TBL_LEN::get).sum();
        if (room == 0) {
            return List.of();
        }
        int size = GidEntryStruct.STRUCT.size();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment table = GidEntryStruct.STRUCT.allocate(arena, room);
            long used = context.handle().require(context.its("read the GIDs"), Call._IBV_QUERY_GID_TABLE,
                    table.address(), room, 0, size);
            return IntStream.range(0, (int) used).mapToObj(
                    i -> MemorySegment.ofArray(table.asSlice((long) i * size, size).toArray(ValueLayout.JAVA_LONG)))
                    .toList();
        }
    }

    private static GidEntry gid(MemorySegment entry) {
        return GidEntry.of(GidEntryStruct.GID_INDEX.get(entry),
                Gid.of(GidEntryStruct.GID.of(entry).toArray(ValueLayout.JAVA_BYTE)),
                VerbsCodes.gidType(GidEntryStruct.GID_TYPE.get(entry)));
    }
}
