package io.verbatim.uverbs.linux;

import io.verbatim.DeviceInfo;
import io.verbatim.Gid;
import io.verbatim.GidEntry;
import io.verbatim.Port;
import io.verbatim.Transport;
import io.verbatim.spi.linux.VerbsCodes;
import io.verbatim.uverbs.DeviceIdentity;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** One RDMA device as sysfs shows it. Reading it needs neither native access nor permission on the device. */
final class SysfsDevice {
    static final String VERBS_CLASS = "sys/class/infiniband_verbs";
    static final String DEVICE_CLASS = "sys/class/infiniband";
    static final String NODES = "dev/infiniband";

    private static final int NODE_TYPE_RNIC = 4;
    /** A table may have a thousand entries, each a file, and fills from the front. */
    private static final int UNUSED_GIDS_BEFORE_STOPPING = 8;
    private static final Pattern PORT_NUMBER = Pattern.compile("\\d{1,3}");
    private static final Pattern GUID = Pattern.compile("\\p{XDigit}{16}");
    /** InfiniBand shows an unused entry as the subnet prefix with no GUID. */
    private static final Pattern USED_GID = Pattern.compile("(?!(0000|fe80)0*$)\\p{XDigit}{32}");

    private final Path root;
    private final Path folder;
    private final Path node;
    private final DeviceIdentity identity;

    private SysfsDevice(Path root, Path verbsFolder, String name) {
        this.root = root;
        folder = root.resolve(DEVICE_CLASS).resolve(name);
        node = root.resolve(NODES).resolve(Sysfs.name(verbsFolder));
        // A sub-function has no PCI id of its own, and lies in the folder of the function that has.
        Path function = folder.resolve(Files.exists(folder.resolve("device/vendor")) ? "device" : "device/..");
        identity = DeviceIdentity.of(name, transport())
                .withPci(Sysfs.number(function.resolve("vendor")), Sysfs.number(function.resolve("device")))
                .withAbiVersion(Sysfs.number(verbsFolder.resolve("abi_version")));
    }

    /** Every device that offers user-space verbs, under {@code root}, which is "/" outside tests. */
    static List<SysfsDevice> all(Path root) {
        List<SysfsDevice> devices = new ArrayList<>();
        for (Path entry : Sysfs.list(root.resolve(VERBS_CLASS))) {
            String name = Sysfs.name(entry).startsWith("uverbs") ? Sysfs.text(entry.resolve("ibdev")) : "";
            if (!name.isEmpty() && Files.isDirectory(root.resolve(DEVICE_CLASS).resolve(name))) {
                devices.add(new SysfsDevice(root, entry, name));
            }
        }
        return devices;
    }

    DeviceIdentity identity() {
        return identity;
    }

    String name() {
        return identity.name();
    }

    Path node() {
        return node;
    }

    Path connectionManagerNode() {
        return root.resolve(NODES).resolve("rdma_cm");
    }

    String nodeDescription() {
        return Sysfs.text(folder.resolve("node_desc"));
    }

    /** The node GUID as the kernel's replies hold it: big-endian bytes, read in host order. */
    long rawGuid() {
        String digits = Sysfs.text(folder.resolve("node_guid")).replace(":", "");
        return GUID.matcher(digits).matches()
                ? ByteBuffer.wrap(HexFormat.of().parseHex(digits)).order(ByteOrder.nativeOrder()).getLong()
                : 0;
    }

    List<Integer> portNumbers() {
        return Sysfs.list(folder.resolve("ports")).stream().map(Sysfs::name).filter(PORT_NUMBER.asMatchPredicate())
                .map(Integer::valueOf).toList();
    }

    Port.State portState(int port) {
        return VerbsCodes.portState(Sysfs.number(port(port).resolve("state")));
    }

    boolean isActive() {
        return portNumbers().stream().anyMatch(port -> portState(port) == Port.State.ACTIVE);
    }

    boolean isEthernet(int port) {
        return Sysfs.text(port(port).resolve("link_layer")).equals("Ethernet");
    }

    /** The used entries at the front of the port's GID table. */
    List<GidEntry> gids(int port) {
        List<GidEntry> entries = new ArrayList<>();
        int end = UNUSED_GIDS_BEFORE_STOPPING;
        for (int index = 0; index < end; index++) {
            String digits = Sysfs.text(port(port).resolve("gids/" + index)).replace(":", "");
            if (USED_GID.matcher(digits).matches()) {
                entries.add(GidEntry.of(index, Gid.of(HexFormat.of().parseHex(digits)), gidType(port, index)));
                end = index + 1 + UNUSED_GIDS_BEFORE_STOPPING;
            }
        }
        return entries;
    }

    /** The index of the network interface behind a GID, or 0. */
    int interfaceIndex(int port, int gidIndex) {
        String name = interfaceName(port, gidIndex);
        return name.isEmpty() ? 0 : Sysfs.number(root.resolve("sys/class/net").resolve(name).resolve("ifindex"));
    }

    /** The addresses that the connection manager maps to this device, IPv4 first, and without link-local ones. */
    List<InetAddress> addresses() {
        return portNumbers().stream().flatMap(this::addresses).filter(address -> !address.isLinkLocalAddress())
                .distinct().sorted(Comparator.comparing(address -> address instanceof Inet6Address)).toList();
    }

    Stream<InetAddress> addresses(int port) {
        if (identity.transport() == Transport.IWARP) {
            return addressesOf(interfaceName(port, 0));
        }
        if (isEthernet(port)) {
            return gids(port).stream().map(entry -> entry.gid().toAddress());
        }
        return Sysfs.list(folder.resolve("device/net")).stream()
                .filter(ipoib -> Sysfs.number(ipoib.resolve("dev_port")) == port - 1)
                .flatMap(ipoib -> addressesOf(Sysfs.name(ipoib)));
    }

    DeviceInfo describe(String provider) {
        Map<String, String> details = new LinkedHashMap<>();
        details.put("transport", identity.transport().toString());
        details.put("guid", Sysfs.text(folder.resolve("node_guid")));
        details.put("firmware", Sysfs.text(folder.resolve("fw_ver")));
        details.put("pci", identity.pciVendor() == 0
                ? ""
                : HexFormat.of().toHexDigits((short) identity.pciVendor()) + ":"
                        + HexFormat.of().toHexDigits((short) identity.pciDevice()));
        details.put("interface", interfaceName(1, 0));
        details.put("node", node.toString());
        details.values().removeIf(String::isEmpty);
        DeviceInfo info = DeviceInfo.of(provider, name()).withActive(isActive()).withAddresses(addresses());
        for (Map.Entry<String, String> detail : details.entrySet()) {
            info = info.withDetail(detail.getKey(), detail.getValue());
        }
        return info;
    }

    private Transport transport() {
        if (Sysfs.number(folder.resolve("node_type")) == NODE_TYPE_RNIC) {
            return Transport.IWARP;
        }
        return isEthernet(1) ? Transport.ROCE : Transport.INFINIBAND;
    }

    private GidEntry.Type gidType(int port, int index) {
        if (!isEthernet(port) || identity.transport() == Transport.IWARP) {
            return GidEntry.Type.INFINIBAND;
        }
        return Sysfs.text(port(port).resolve("gid_attrs/types/" + index)).equals("RoCE v2")
                ? GidEntry.Type.ROCE_V2
                : GidEntry.Type.ROCE_V1;
    }

    private String interfaceName(int port, int gidIndex) {
        return Sysfs.text(port(port).resolve("gid_attrs/ndevs/" + gidIndex));
    }

    private Path port(int number) {
        return folder.resolve("ports/" + number);
    }

    private static Stream<InetAddress> addressesOf(String interfaceName) {
        try {
            NetworkInterface found = interfaceName.isEmpty() ? null : NetworkInterface.getByName(interfaceName);
            return found == null ? Stream.empty() : found.inetAddresses();
        } catch (SocketException _) {
            return Stream.empty();
        }
    }
}
