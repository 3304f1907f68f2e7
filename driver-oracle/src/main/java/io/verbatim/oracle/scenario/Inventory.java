package io.verbatim.oracle.scenario;

import io.verbatim.Access;
import io.verbatim.AddressVector;
import io.verbatim.Capabilities;
import io.verbatim.Operation;
import io.verbatim.QueuePairState;
import io.verbatim.QueuePairType;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.oracle.kernel.StandInKernel;
import io.verbatim.oracle.kernel.Watcher;
import io.verbatim.oracle.text.ScenarioException;
import io.verbatim.oracle.text.Spelling;
import io.verbatim.oracle.text.Trace;
import io.verbatim.oracle.text.Words;
import io.verbatim.spi.AddressHandleDriver;
import io.verbatim.spi.CompletionQueueDriver;
import io.verbatim.spi.CompletionQueueSetup;
import io.verbatim.spi.DeviceDriver;
import io.verbatim.spi.DomainDriver;
import io.verbatim.spi.QueuePairOwner;
import io.verbatim.spi.QueuePairSetup;
import io.verbatim.spi.QueueSizes;
import io.verbatim.spi.RegionDriver;
import io.verbatim.spi.SharedReceiveQueueDriver;
import io.verbatim.spi.SharedReceiveQueueSetup;
import io.verbatim.spi.linux.Errno;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A scenario's verbs objects, and the commands that create, change and destroy them. */
final class Inventory {
    /** The operations in the order of their bits in {@code ibv_qp_create_send_ops_flags}. */
    private static final List<Operation> OPERATION_BITS = List.of(Operation.WRITE, Operation.WRITE_WITH_IMMEDIATE,
            Operation.SEND, Operation.SEND_WITH_IMMEDIATE, Operation.READ, Operation.COMPARE_AND_SWAP,
            Operation.FETCH_AND_ADD, Operation.LOCAL_INVALIDATE, Operation.BIND_WINDOW, Operation.SEND_WITH_INVALIDATE);
    private static final int ALL_BUT_MEMORY_MANAGEMENT = 0x27f;

    private record Setup(QueuePairType type, QueueSizes sizes, Set<Operation> operations, boolean signalAll,
            boolean singleThreaded, CompletionQueueDriver sendCompletions, CompletionQueueDriver receiveCompletions,
            @Nullable SharedReceiveQueueDriver sharedReceives, QueuePairOwner owner) implements QueuePairSetup {
    }

    final Table<Completions> cqs = new Table<>("cq");
    final Table<Pair> qps = new Table<>("qp");
    final Table<SharedQueue> srqs = new Table<>("srq");
    final Table<AddressHandleDriver> ahs = new Table<>("ah");
    final Table<RegionDriver> mrs = new Table<>("mr");
    final Table<Window> mws = new Table<>("mw");

    private final StandInKernel kernel;
    private final Trace trace;
    private final Watcher watcher;
    private final DeviceDriver device;
    private final Capabilities capabilities;
    private final DomainDriver domain;

    Inventory(StandInKernel kernel, Trace trace, Watcher watcher) {
        this.kernel = kernel;
        this.trace = trace;
        this.watcher = watcher;
        device = kernel.openDriver((_, _) -> {
        });
        capabilities = device.capabilities();
        domain = device.allocateDomain();
    }

    void cq(Words words) {
        int depth = words.integer("depth", 63);
        create(() -> {
            int id = cqs.next();
            CompletionQueueDriver driver = device.createCompletionQueue(CompletionQueueSetup.of(depth, new Owner(id)));
            return cqs.add(new Completions(driver, kernel.adapter().newestCq(), id)) + " depth=" + driver.capacity();
        });
    }

    void qp(Words words) {
        List<QueuePairType> types = Arrays.stream(QueuePairType.values())
                .filter(type -> words.flag(Words.word(type))).toList();
        if (types.size() != 1) {
            throw new ScenarioException("qp needs one of rc, uc and ud");
        }
        QueuePairType type = types.getFirst();
        SharedQueue shared = words.has("srq") ? srqs.pick(words) : null;
        Completions sends = cqs.pick(words);
        Completions receives = cqs.get(words.number("recv_cq", sends.id()));
        QueueSizes asked = Spelling.sizes(words);
        QueueSizes sizes = shared == null
                ? asked
                : QueueSizes.ofDepths(asked.sendDepth(), 0).withBuffers(asked.sendBuffers(), 0)
                        .withInline(asked.inlineBytes());
        boolean wrApi = words.flag("wr_api");
        Setup setup = new Setup(type, sizes,
                operations(type, wrApi ? words.integer("ops", ALL_BUT_MEMORY_MANAGEMENT) : -1), words.flag("sig_all"),
                false, sends.driver(), receives.driver(), shared == null ? null : shared.driver, new Owner(qps.next()));
        create(() -> {
            require(capabilities.supports(type), type + " queue pairs");
            Pair pair = new Pair(domain.createQueuePair(setup), kernel.adapter().newestQp(), shared, wrApi);
            return qps.add(pair) + " " + Spelling.of(pair.granted);
        });
    }

    private Set<Operation> operations(QueuePairType type, int mask) {
        return OPERATION_BITS.stream().filter(operation -> (mask & (1 << OPERATION_BITS.indexOf(operation))) != 0)
                .filter(capabilities.operations(type)::contains)
                .collect(Collectors.toCollection(() -> EnumSet.noneOf(Operation.class)));
    }

    void srq(Words words) {
        int depth = words.integer("depth", 16);
        int buffers = words.integer("sge", 1);
        create(() -> srqs.add(
                new SharedQueue(
                        domain.createSharedReceiveQueue(SharedReceiveQueueSetup.of(depth, buffers, new Owner(0))),
                        depth, buffers)));
    }

    void ah(Words words) {
        AddressVector path = Moves.path(words, kernel.isEthernet(1));
        create(() -> ahs.add(domain.createAddressHandle(path)));
    }

    void mr() {
        create(() -> {
            RegionDriver region = domain.register(watcher.memory("data"), EnumSet.allOf(Access.class));
            return mrs.add(region) + " lkey=" + Words.hex(region.localKey()) + " rkey=" + Words.hex(region.remoteKey());
        });
    }

    void mw() {
        create(() -> {
            require(capabilities.supports(Operation.BIND_WINDOW), "memory windows");
            Window window = new Window(domain.allocateWindow());
            return mws.add(window) + " rkey=" + Words.hex(window.key);
        });
    }

    void state(Words words) {
        Pair pair = qps.pick(words);
        AddressVector path = Moves.path(words, kernel.isEthernet(1));
        do {
            QueuePairState state = Moves.state(words.first());
            pair.driver.modify(Moves.to(state, pair.kernel.type, path));
            if (state == QueuePairState.RESET) {
                pair.forgetRequests();
            }
            watcher.reportChanges();
        } while (!words.isEmpty());
        trace.print("rc 0");
    }

    void destroy(Words words) {
        String kind = words.first();
        switch (kind) {
            case "cq" -> cqs.remove(words).driver().close();
            case "srq" -> srqs.remove(words).driver.close();
            case "ah" -> ahs.remove(words).close();
            case "mr" -> mrs.remove(words).close();
            case "mw" -> mws.remove(words).driver.close();
            case "qp" -> {
                Pair pair = qps.remove(words);
                pair.driver.close();
                pair.forgetRequests();
            }
            default -> throw new ScenarioException("unknown kind of object '" + kind + "'");
        }
        watcher.reportChanges();
        trace.print("rc 0");
    }

    private static void require(boolean supported, String what) {
        if (!supported) {
            throw new VerbsException(Reason.UNSUPPORTED, "The device has no " + what + ".");
        }
    }

    private void create(Supplier<String> creation) {
        try {
            trace.print("granted " + creation.get());
        } catch (VerbsException refused) {
            trace.print("failed errno=" + (refused.reason() == Reason.UNSUPPORTED ? Errno.EOPNOTSUPP : Errno.EINVAL)
                    + " # " + refused.getMessage());
        }
    }
}
