package io.verbatim.uverbs.linux;

import static io.verbatim.uverbs.linux.DeviceAbi.IB_USER_VERBS_CMD_QUERY_DEVICE;
import static io.verbatim.uverbs.linux.DeviceAbi.IB_USER_VERBS_CMD_QUERY_PORT;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbatim.Gid;
import io.verbatim.GidEntry;
import io.verbatim.Limit;
import io.verbatim.Port;
import io.verbatim.Transport;
import io.verbatim.spi.linux.VerbsCodes;
import io.verbatim.uverbs.DeviceAttributes;
import io.verbatim.uverbs.DeviceAttributes.Atomics;
import io.verbatim.uverbs.Field;
import io.verbatim.uverbs.IoctlMethod;
import io.verbatim.uverbs.VendorData;
import io.verbatim.uverbs.linux.DeviceAbi.ExtendedQueryDevice;
import io.verbatim.uverbs.linux.DeviceAbi.ExtendedQueryDeviceReply;
import io.verbatim.uverbs.linux.DeviceAbi.GidRecord;
import io.verbatim.uverbs.linux.DeviceAbi.QueryDeviceReply;
import io.verbatim.uverbs.linux.DeviceAbi.QueryPort;
import io.verbatim.uverbs.linux.DeviceAbi.QueryPortReply;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The commands that ask about a device and its ports. */
final class DeviceQueries {
    private static final Map<Limit, Field> COUNTS = Map.ofEntries(
            Map.entry(Limit.QUEUE_PAIRS, QueryDeviceReply.MAX_QP),
            Map.entry(Limit.COMPLETION_QUEUES, QueryDeviceReply.MAX_CQ),
            Map.entry(Limit.DOMAINS, QueryDeviceReply.MAX_PD),
            Map.entry(Limit.REGIONS, QueryDeviceReply.MAX_MR),
            Map.entry(Limit.WINDOWS, QueryDeviceReply.MAX_MW),
            Map.entry(Limit.ADDRESS_HANDLES, QueryDeviceReply.MAX_AH),
            Map.entry(Limit.SHARED_RECEIVE_QUEUES, QueryDeviceReply.MAX_SRQ),
            Map.entry(Limit.QUEUE_DEPTH, QueryDeviceReply.MAX_QP_WR),
            Map.entry(Limit.SHARED_RECEIVE_DEPTH, QueryDeviceReply.MAX_SRQ_WR),
            Map.entry(Limit.COMPLETIONS, QueryDeviceReply.MAX_CQE),
            Map.entry(Limit.SEND_BUFFERS, QueryDeviceReply.MAX_SGE),
            Map.entry(Limit.READ_BUFFERS, QueryDeviceReply.MAX_SGE_RD),
            Map.entry(Limit.RECEIVE_BUFFERS, QueryDeviceReply.MAX_SGE),
            Map.entry(Limit.SHARED_RECEIVE_BUFFERS, QueryDeviceReply.MAX_SRQ_SGE),
            Map.entry(Limit.INITIATOR_DEPTH, QueryDeviceReply.MAX_QP_INIT_RD_ATOM),
            Map.entry(Limit.RESPONDER_DEPTH, QueryDeviceReply.MAX_QP_RD_ATOM));

    /** The room in InfiniBand's REQ, less the connection manager's own header, and in its REP and REJ. */
    private static final Map<Limit, Long> INFINIBAND_PRIVATE_DATA =
            Map.of(Limit.CONNECT_DATA_BYTES, 56L, Limit.ACCEPT_DATA_BYTES, 196L, Limit.REJECT_DATA_BYTES, 148L);
    /** MPA has room for more, but the kernel gives the length one byte, and siw counts its own 4 bytes in that. */
    private static final Map<Limit, Long> IWARP_PRIVATE_DATA =
            Map.of(Limit.CONNECT_DATA_BYTES, 251L, Limit.ACCEPT_DATA_BYTES, 251L, Limit.REJECT_DATA_BYTES, 251L);

    /** In the order of {@code enum ib_atomic_cap}. */
    private static final List<Atomics> ATOMICS = List.of(Atomics.NONE, Atomics.DEVICE, Atomics.GLOBAL);
    /** Paths give the source GID's index one byte. */
    private static final int USABLE_GIDS = 256;

    private final CommandChannel channel;
    private final SysfsDevice device;
    private final List<Integer> portNumbers;

    DeviceQueries(CommandChannel channel, SysfsDevice device) {
        this.channel = channel;
        this.device = device;
        portNumbers = device.portNumbers();
    }

    DeviceAttributes attributes(VendorData data) {
        MemorySegment reply = queryDevice(data);
        Map<Limit, Long> limits = new EnumMap<>(
                device.identity().transport() == Transport.IWARP ? IWARP_PRIVATE_DATA : INFINIBAND_PRIVATE_DATA);
        // Some drivers say "plenty" with 2^32 - 1.
        COUNTS.forEach((limit, field) -> limits.put(limit, Math.min(field.getLong(reply), Integer.MAX_VALUE)));
        long regionBytes = QueryDeviceReply.MAX_MR_SIZE.getLong(reply);
        limits.put(Limit.REGION_BYTES, regionBytes < 0 ? Long.MAX_VALUE : regionBytes);
        limits.put(Limit.MESSAGE_BYTES, QueryPortReply.MAX_MSG_SZ.getLong(queryPort(1)));
        long atomics = QueryDeviceReply.ATOMIC_CAP.getLong(reply);
        return DeviceAttributes.of(QueryDeviceReply.HW_VER.get(reply),
                QueryDeviceReply.DEVICE_CAP_FLAGS.getLong(reply),
                atomics < ATOMICS.size() ? ATOMICS.get((int) atomics) : Atomics.NONE, limits);
    }

    List<Port> ports() {
        Optional<List<MemorySegment>> table = gidTable();
        return portNumbers.stream().map(number -> {
            MemorySegment reply = queryPort(number);
            return Port.of(number, VerbsCodes.portState(QueryPortReply.STATE.get(reply)))
                    .withMtu(VerbsCodes.mtuBytes(QueryPortReply.ACTIVE_MTU.get(reply)),
                            VerbsCodes.mtuBytes(QueryPortReply.MAX_MTU.get(reply)))
                    .withLid(QueryPortReply.LID.get(reply))
                    .withGids(table.map(records -> gidsOf(number, records)).orElseGet(() -> device.gids(number)));
        }).toList();
    }

    private MemorySegment queryDevice(VendorData data) {
        MemorySegment reply = ExtendedQueryDeviceReply.STRUCT.create();
        channel.check(channel.sendExtended(IB_USER_VERBS_CMD_QUERY_DEVICE, ExtendedQueryDevice.STRUCT.create(), reply,
                data), "query the device");
        return ExtendedQueryDeviceReply.BASE.slice(reply);
    }

    private MemorySegment queryPort(int number) {
        MemorySegment request = QueryPort.STRUCT.create();
        QueryPort.PORT_NUM.set(request, number);
        MemorySegment reply = QueryPortReply.STRUCT.create();
        channel.check(channel.send(IB_USER_VERBS_CMD_QUERY_PORT, request, reply, VendorData.NONE),
                "query port " + number);
        return reply;
    }

    /** The used entries of all ports; empty if the kernel lacks the method, or has more than there is room for. */
    private Optional<List<MemorySegment>> gidTable() {
        long size = GidRecord.STRUCT.size();
        IoctlMethod query = new IoctlMethod(DeviceAbi.UVERBS_OBJECT_DEVICE, DeviceAbi.UVERBS_METHOD_QUERY_GID_TABLE)
                .constant(DeviceAbi.UVERBS_ATTR_QUERY_GID_TABLE_ENTRY_SIZE, size);
        MemorySegment records = query.output(DeviceAbi.UVERBS_ATTR_QUERY_GID_TABLE_RESP_ENTRIES, size * USABLE_GIDS);
        MemorySegment count = query.output(DeviceAbi.UVERBS_ATTR_QUERY_GID_TABLE_RESP_NUM_ENTRIES, Long.BYTES);
        if (channel.invoke(query) != 0) {
            return Optional.empty();
        }
        List<MemorySegment> used = new ArrayList<>();
        for (long i = 0; i < count.get(JAVA_LONG, 0); i++) {
            used.add(records.asSlice(i * size, size));
        }
        return Optional.of(used);
    }

    private static List<GidEntry> gidsOf(int port, List<MemorySegment> records) {
        return records.stream()
                .filter(entry -> GidRecord.PORT_NUM.get(entry) == port && GidRecord.GID_INDEX.get(entry) < USABLE_GIDS)
                .map(entry -> GidEntry.of(GidRecord.GID_INDEX.get(entry),
                        Gid.of(GidRecord.GID.slice(entry).toArray(JAVA_BYTE)),
                        VerbsCodes.gidType(GidRecord.GID_TYPE.get(entry))))
                .toList();
    }
}
