package io.verbatim.ibverbs;

import static io.verbatim.ibverbs.abi.Constants.IBV_ATOMIC_GLOB;
import static io.verbatim.ibverbs.abi.Constants.IBV_ATOMIC_NONE;
import static io.verbatim.ibverbs.abi.Constants.IBV_DEVICE_MEM_WINDOW_TYPE_2A;
import static io.verbatim.ibverbs.abi.Constants.IBV_DEVICE_MEM_WINDOW_TYPE_2B;
import static io.verbatim.ibverbs.abi.Pointers.NULL;

import io.verbatim.Capabilities;
import io.verbatim.Feature;
import io.verbatim.Limit;
import io.verbatim.Operation;
import io.verbatim.QueuePairType;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.ibverbs.abi.Call;
import io.verbatim.ibverbs.abi.DeviceStructs.DeviceAttr;
import io.verbatim.spi.QueueSizes;
import io.verbatim.spi.linux.Errno;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntPredicate;
import java.util.stream.Stream;

/**
 * Finds what a device can do. {@code ibv_query_device} is silent on queue pair types, inline data and the limit event,
 * so those are tried on objects that live only for the probe.
 */
final class CapabilityProbe {
    /** No driver in rdma-core takes more. */
    private static final int LARGEST_INLINE = 1024;
    /** {@code rdma_conn_param} has one byte for each read depth and for the length of private data. */
    private static final int LARGEST_BYTE = 255;
    /** MPA revision 2 puts the read depths in front of the data, and siw counts the sum in one byte. */
    private static final int IWARP_DATA_BYTES = LARGEST_BYTE - Integer.BYTES;
    // What InfiniBand's REQ, REP and REJ messages leave to the application.
    private static final int CONNECT_DATA_BYTES = 56;
    private static final int ACCEPT_DATA_BYTES = 196;
    private static final int REJECT_DATA_BYTES = 148;
    private static final int PROBE_DEPTH = 2;
    private static final Path CONNECTION_MANAGER = Path.of("/sys/class/misc/rdma_cm");
    private static final Map<String, Capabilities> KNOWN = new ConcurrentHashMap<>();

    private final Context context;
    private final DeviceQuery query;
    private final MemorySegment device;
    private final Capabilities.Builder builder;

    private CapabilityProbe(Context context, DeviceQuery query) {
        this.context = context;
        this.query = query;
        device = query.attributes();
        builder = Capabilities.builder(query.transport());
    }

    /** Probes a device once for as long as it describes itself in the same way: the probe makes dozens of objects. */
    static Capabilities of(Context context, DeviceQuery query) {
        String identity = String.join(" ", context.name(), query.transport().name(),
                HexFormat.of().formatHex(query.attributes().toArray(ValueLayout.JAVA_BYTE)),
                String.valueOf(Files.exists(CONNECTION_MANAGER)));
        return KNOWN.computeIfAbsent(identity, _ -> run(context, query));
    }

    private static Capabilities run(Context context, DeviceQuery query) {
        CapabilityProbe probe = new CapabilityProbe(context, query);
        probe.readOperations();
        probe.readLimits();
        probe.readConnectionManagement();
        probe.tryObjects();
        return probe.builder.build();
    }

    private void readOperations() {
        boolean atomics = DeviceAttr.ATOMIC_CAP.get(device) != IBV_ATOMIC_NONE;
        // A window is the only thing that user space can invalidate.
        boolean windows = DeviceAttr.MAX_MW.get(device) > 0 && (DeviceAttr.DEVICE_CAP_FLAGS.get(device)
                & (IBV_DEVICE_MEM_WINDOW_TYPE_2A | IBV_DEVICE_MEM_WINDOW_TYPE_2B)) != 0;
        builder.operations(Operation.SEND, Operation.WRITE)
                .operation(Operation.READ, DeviceAttr.MAX_QP_INIT_RD_ATOM.get(device) > 0)
                .operation(Operation.SEND_WITH_IMMEDIATE, !context.isIwarp())
                .operation(Operation.WRITE_WITH_IMMEDIATE, !context.isIwarp())
                .operation(Operation.COMPARE_AND_SWAP, atomics).operation(Operation.FETCH_AND_ADD, atomics)
                .operation(Operation.BIND_WINDOW, windows).operation(Operation.LOCAL_INVALIDATE, windows)
                .operation(Operation.SEND_WITH_INVALIDATE, windows)
                .withhold(QueuePairType.UC, Operation.SEND_WITH_INVALIDATE) // UC has no such packet.
                .feature(Feature.GLOBAL_ATOMICS, DeviceAttr.ATOMIC_CAP.get(device) == IBV_ATOMIC_GLOB)
                .feature(Feature.MANUAL_CONNECTION, !context.isIwarp())
                .feature(Feature.SEND_QUEUE_DRAIN, query.family().drainsSendQueue());
        limit(Limit.WINDOWS, windows ? DeviceAttr.MAX_MW.get(device) : 0);
    }

    private void readLimits() {
        int buffers = DeviceAttr.MAX_SGE.get(device);
        int readBuffers = DeviceAttr.MAX_SGE_RD.get(device);
        long regionBytes = DeviceAttr.MAX_MR_SIZE.get(device);
        limit(Limit.QUEUE_PAIRS, DeviceAttr.MAX_QP.get(device));
        limit(Limit.COMPLETION_QUEUES, DeviceAttr.MAX_CQ.get(device));
        limit(Limit.DOMAINS, DeviceAttr.MAX_PD.get(device));
        limit(Limit.REGIONS, DeviceAttr.MAX_MR.get(device));
        limit(Limit.QUEUE_DEPTH, DeviceAttr.MAX_QP_WR.get(device));
        limit(Limit.COMPLETIONS, DeviceAttr.MAX_CQE.get(device));
        limit(Limit.SEND_BUFFERS, buffers);
        limit(Limit.RECEIVE_BUFFERS, buffers);
        // Older drivers leave max_sge_rd at zero, and every device can read into one buffer.
        limit(Limit.READ_BUFFERS, Math.max(1, Math.min(readBuffers, buffers)));
        limit(Limit.INITIATOR_DEPTH, Math.min(DeviceAttr.MAX_QP_INIT_RD_ATOM.get(device), LARGEST_BYTE));
        limit(Limit.RESPONDER_DEPTH, Math.min(DeviceAttr.MAX_QP_RD_ATOM.get(device), LARGEST_BYTE));
        builder.limit(Limit.REGION_BYTES, regionBytes < 0 ? Long.MAX_VALUE : regionBytes);
        // A completion gives its length as an int.
        builder.limit(Limit.MESSAGE_BYTES, Math.min(query.largestMessage(), Integer.MAX_VALUE));
    }

    private void readConnectionManagement() {
        if (Files.exists(CONNECTION_MANAGER)) {
            builder.feature(Feature.CONNECTION_MANAGEMENT, true);
            limit(Limit.CONNECT_DATA_BYTES, context.isIwarp() ? IWARP_DATA_BYTES : CONNECT_DATA_BYTES);
            limit(Limit.ACCEPT_DATA_BYTES, context.isIwarp() ? IWARP_DATA_BYTES : ACCEPT_DATA_BYTES);
            limit(Limit.REJECT_DATA_BYTES, context.isIwarp() ? IWARP_DATA_BYTES : REJECT_DATA_BYTES);
        }
    }

    private void tryObjects() {
        Handle domain = IbverbsDomain.allocate(context);
        try {
            Handle queue = context.handle().create(context.its("a completion queue"),
                    pointer -> Call.IBV_CREATE_CQ.attempt(pointer, 2L * PROBE_DEPTH, NULL, NULL, 0),
                    Call.IBV_DESTROY_CQ::attempt);
            try {
                tryQueuePairs(domain, queue);
            } finally {
                queue.close();
            }
            trySharedReceiveQueue(domain);
        } finally {
            domain.close();
        }
    }

    private void tryQueuePairs(Handle domain, Handle queue) {
        List<QueuePairType> types =
                (context.isIwarp() ? Stream.of(QueuePairType.RC) : Stream.of(QueuePairType.values()))
                        .filter(type -> grants(domain, queue, type, 0)).toList();
        types.forEach(type -> builder.type(type, true));
        limit(Limit.ADDRESS_HANDLES, types.contains(QueuePairType.UD) ? DeviceAttr.MAX_AH.get(device) : 0);
        int inline = LARGEST_INLINE;
        for (QueuePairType type : types) {
            inline = largest(inline, bytes -> grants(domain, queue, type, bytes));
        }
        limit(Limit.INLINE_BYTES, inline);
    }

    /** The largest number up to {@code most} that passes a test which zero passes. */
    static int largest(int most, IntPredicate passes) {
        int passed = 0;
        int failed = most + 1;
        for (int next = most; failed - passed > 1; next = (passed + failed) / 2) {
            if (passes.test(next)) {
                passed = next;
            } else {
                failed = next;
            }
        }
        return passed;
    }

    private boolean grants(Handle domain, Handle queue, QueuePairType type, int inlineBytes) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment wanted = QueuePairAttributes.forCreation(arena, type,
                    QueueSizes.ofDepths(PROBE_DEPTH, PROBE_DEPTH).withInline(inlineBytes), queue, queue);
            long queuePair = domain.attempt(Call.IBV_CREATE_QP, wanted.address());
            if (queuePair < 0) {
                // A shortage must not pass for a missing type.
                if (inlineBytes == 0 && (queuePair == -Errno.ENOMEM || queuePair == -Errno.EAGAIN)) {
                    Call.check(queuePair, context.its("create a queue pair"));
                }
                return false;
            }
            Call.IBV_DESTROY_QP.attempt(queuePair);
            return QueuePairAttributes.granted(wanted).inlineBytes() >= inlineBytes;
        }
    }

    private void trySharedReceiveQueue(Handle domain) {
        if (DeviceAttr.MAX_SRQ.get(device) <= 0) {
            return;
        }
        builder.feature(Feature.SHARED_RECEIVE_QUEUES, true);
        limit(Limit.SHARED_RECEIVE_QUEUES, DeviceAttr.MAX_SRQ.get(device));
        limit(Limit.SHARED_RECEIVE_DEPTH, DeviceAttr.MAX_SRQ_WR.get(device));
        limit(Limit.SHARED_RECEIVE_BUFFERS, DeviceAttr.MAX_SRQ_SGE.get(device));
        try {
            Handle queue = IbverbsSharedReceiveQueue.create(context, domain, PROBE_DEPTH, 1);
            builder.feature(Feature.SHARED_RECEIVE_LIMIT, IbverbsSharedReceiveQueue.setLimit(queue, 1) == 0);
            queue.close();
        } catch (VerbsException e) {
            if (e.reason() != Reason.UNSUPPORTED) {
                throw e;
            }
            builder.feature(Feature.SHARED_RECEIVE_QUEUES, false); // The kernel has them, but the library does not.
            limit(Limit.SHARED_RECEIVE_QUEUES, 0);
        }
    }

    /** Some drivers give an unsigned "no limit" in an {@code int}. */
    private void limit(Limit limit, int value) {
        builder.limit(limit, value < 0 ? Integer.MAX_VALUE : value);
    }
}
