package io.verbatim.oracle.model;

import io.verbatim.Access;
import io.verbatim.AddressVector;
import io.verbatim.AsyncEvent;
import io.verbatim.Port;
import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairState;
import io.verbatim.QueuePairType;
import io.verbatim.Transport;
import io.verbatim.oracle.kernel.DataWindow;
import io.verbatim.oracle.scenario.Moves;
import io.verbatim.oracle.text.Spelling;
import io.verbatim.oracle.text.Words;
import io.verbatim.spi.CompletionQueueOwner;
import io.verbatim.spi.linux.VerbsCodes;
import io.verbatim.uverbs.VendorData;
import io.verbatim.uverbs.kernel.Replay;
import io.verbatim.uverbs.kernel.Uverbs;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HexFormat;
import java.util.List;
import java.util.OptionalInt;

/**
 * Carries the stock driver's commands to an emulated kernel. Every path leads back to the device's own port, and queue
 * pairs connect two by two, in order of creation.
 */
final class KernelProxy {
    /** Of no special meaning to any device. */
    private static final int DATA_KEY = 0x7700;
    private static final int READ_DEPTH = 16;

    /** The stock driver polls, so nobody waits for events. */
    private static final class Deaf implements CompletionQueueOwner {
        @Override
        public void raise(AsyncEvent.Type type) {
        }

        @Override
        public void notified() {
        }
    }

    private record Pair(Uverbs.CreatedQueuePair created, QueuePairType type) {
    }

    private final Uverbs uverbs;
    private final MemorySegment data;
    private final Port port;
    private final List<Integer> completionQueues = new ArrayList<>();
    private final List<Integer> sharedQueues = new ArrayList<>();
    private final List<Pair> pairs = new ArrayList<>();
    private int domain;

    /** {@code memory} is all that the driver uses for DMA, and starts with the region {@code data}. */
    KernelProxy(Uverbs uverbs, MemorySegment memory) {
        this.uverbs = uverbs;
        this.data = memory.asSlice(0, DataWindow.BYTES);
        this.port = uverbs.ports().getFirst();
        replay().mapDma(DataWindow.ADDRESS, memory);
    }

    int queuePairNumber(int id) {
        return pairs.get(id).created.number();
    }

    /** The way to the device's own port, as a scenario says it. */
    String pathWords() {
        String gid = HexFormat.of().formatHex(port.gids().getFirst().gid().toBytes());
        return "dlid=" + port.lid() + (uverbs.isEthernet(port.number())
                ? " dgid=" + gid.replaceAll("(....)(?!$)", "$1:")
                : "");
    }

    private AddressVector path() {
        return Moves.path(Words.of(pathWords()), false);
    }

    /** Answers the words of an {@code ask} line. */
    String answer(String command, Words words) {
        if (command.equals("neighbour")) {
            return "%012x".formatted(uverbs.resolveNeighbour(domain, path()).mac());
        }
        byte[] request = HexFormat.of().parseHex(words.value("data", ""));
        VendorData vendorData = VendorData.of(request.length, words.number("room", 0));
        vendorData.request().copyFrom(MemorySegment.ofArray(request));
        return run(command, words, vendorData) + " data="
                + HexFormat.of().formatHex(vendorData.reply().toArray(ValueLayout.JAVA_BYTE));
    }

    private String run(String command, Words words, VendorData vendorData) {
        switch (command) {
            case "get_context" -> uverbs.getContext(vendorData, (_, _) -> {
            });
            case "alloc_pd" -> domain = uverbs.allocateDomain(vendorData);
            case "create_ah" -> uverbs.createAddressHandle(domain, path(), vendorData);
            case "reg_mr" -> {
                return "key=" + replay()
                        .registerMemory(domain, data, DataWindow.ADDRESS, DATA_KEY, EnumSet.allOf(Access.class))
                        .localKey();
            }
            case "alloc_mw" -> {
                return "key=" + Integer.toUnsignedLong(uverbs.allocateWindow(domain, vendorData).remoteKey());
            }
            case "create_cq" -> {
                var queue = uverbs.createCompletionQueue(words.integer("depth", 0), new Deaf(), vendorData);
                return add(completionQueues, queue.handle()) + " depth=" + queue.entries();
            }
            case "create_srq" -> {
                var queue = uverbs.createSharedReceiveQueue(domain, words.integer("depth", 0), words.integer("sge", 0),
                        new Deaf(), vendorData);
                return add(sharedQueues, queue.handle()) + " depth=" + queue.depth() + " sge=" + queue.buffers();
            }
            case "create_qp" -> {
                return createQueuePair(words, vendorData);
            }
            default -> throw new IllegalStateException("The oracle asked for " + command);
        }
        return "";
    }

    private String createQueuePair(Words words, VendorData vendorData) {
        int code = words.integer("type", 0);
        QueuePairType type = Arrays.stream(QueuePairType.values()).filter(each -> VerbsCodes.type(each) == code)
                .findFirst().orElseThrow();
        OptionalInt shared = words.integer("shared", 0) == 0
                ? OptionalInt.empty()
                : OptionalInt.of(sharedQueues.get(words.integer("srq", 0)));
        var request = new Uverbs.QueuePairRequest(domain, type, completionQueues.get(words.integer("cq", 0)),
                completionQueues.get(words.integer("recv_cq", 0)), shared, Spelling.sizes(words),
                words.integer("sig_all", 0) != 0);
        var created = uverbs.createQueuePair(request, new Deaf(), vendorData);
        return add(pairs, new Pair(created, type)) + " number=" + created.number() + " " + Spelling.of(created.sizes());
    }

    /** The oracle's state changes name no peer and no rights, so they are completed here. */
    void modify(int id, QueuePairState state) {
        Pair pair = pairs.get(id);
        QueuePairChange change = Moves.to(state, pair.type, path());
        if (change.has(QueuePairChange.Attribute.REMOTE_ACCESS)) {
            change = change.withRemoteAccess(pair.type == QueuePairType.RC
                    ? EnumSet.of(Access.REMOTE_WRITE, Access.REMOTE_READ, Access.REMOTE_ATOMIC)
                    : EnumSet.of(Access.REMOTE_WRITE));
        }
        if (change.has(QueuePairChange.Attribute.REMOTE_QUEUE_PAIR)) {
            change = change.withRemoteQueuePair(queuePairNumber(id ^ 1)).withMtu(port.activeMtu());
        }
        if (change.has(QueuePairChange.Attribute.RESPONDER_DEPTH)) {
            change = change.withResponderDepth(READ_DEPTH);
        }
        boolean connects = state == QueuePairState.RTR || state == QueuePairState.RTS;
        if (connects && uverbs.identity().transport() == Transport.IWARP) {
            replay().modifyInKernel(pair.created.handle(), change);
        } else {
            uverbs.modifyQueuePair(pair.created.handle(), change, VendorData.NONE);
        }
    }

    private Replay replay() {
        return uverbs.extension(Replay.class).orElseThrow();
    }

    private static <T> String add(List<T> objects, T object) {
        objects.add(object);
        return "handle=" + (objects.size() - 1);
    }
}
