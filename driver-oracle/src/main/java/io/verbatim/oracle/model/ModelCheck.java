package io.verbatim.oracle.model;

import io.verbatim.CompletionStatus;
import io.verbatim.Operation;
import io.verbatim.QueuePairType;
import io.verbatim.VerbsException;
import io.verbatim.oracle.kernel.DataWindow;
import io.verbatim.oracle.kernel.DeviceType;
import io.verbatim.oracle.kernel.StandIn;
import io.verbatim.oracle.kernel.Vendor;
import io.verbatim.oracle.model.Batch.End;
import io.verbatim.oracle.random.Dice;
import io.verbatim.oracle.text.Spelling;
import io.verbatim.oracle.text.Words;
import io.verbatim.oracle.text.WorkCompletion;
import io.verbatim.spi.QueueSizes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * One seeded run of a stock driver on a device model. The model executes the WQEs that the stock driver wrote, and the
 * stock driver reads the model's CQEs; neither our driver nor the model's own idea of the layouts takes part.
 */
public final class ModelCheck {
    /** Enough to wrap the rings, of which the smallest that some devices allow has 64 slots. */
    private static final int BATCHES = 60;
    private static final int LONGEST_CHAIN = 4;
    private static final int MOST_BUFFERS = 8;
    private static final int SMALL_QUEUE = 12;
    private static final int REMOTE_WRITE_AND_READ = 6;
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    private final Bridge bridge;
    private final Dice dice;
    private final Vendor vendor;
    private final QueuePairType type;
    private final List<End> ends = new ArrayList<>();
    private int key;

    private ModelCheck(Bridge bridge, Dice dice, Vendor vendor) {
        this.bridge = bridge;
        this.dice = dice;
        this.vendor = vendor;
        this.type = dice.oneIn(3) ? QueuePairType.RC : dice.among(vendor.types().stream().sorted().toList());
    }

    /** Describes what went wrong first, if anything did. */
    public static Optional<String> firstFault(Path launcher, DeviceType type, long seed) {
        Dice dice = new Dice(seed);
        StandIn device = dice.knobs(type);
        try (Bridge bridge = new Bridge(launcher, device)) {
            try {
                bridge.start();
                new ModelCheck(bridge, dice, device.newVendor()).run();
                return Optional.empty();
            } catch (IllegalStateException | VerbsException fault) {
                return Optional.of(device + "\n" + bridge.recentLines() + fault.getMessage() + "\n");
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void run() {
        connect();
        List<Operation> operations = vendor.operations().stream().sorted().filter(type::allows)
                .filter(operation -> operation.compareTo(Operation.FETCH_AND_ADD) <= 0)
                .filter(operation -> !operation.hasImmediate() || !vendor.traits().contains(Vendor.Trait.NO_IMMEDIATES))
                .filter(operation -> operation != Operation.SEND_WITH_INVALIDATE).toList();
        for (int i = 0; i < BATCHES; i++) {
            int sender = dice.oneIn(5) ? 1 : 0;
            Batch batch = batch(sender);
            for (int left = dice.between(1, LONGEST_CHAIN); left > 0; left--) {
                batch.add(dice.among(operations), left == 1);
            }
            play(sender, batch);
        }
        if (type == QueuePairType.RC) {
            if (vendor.operations().contains(Operation.BIND_WINDOW)) {
                useWindow();
            }
            failAndFlush();
        }
    }

    /** Sends complete on queue 0 and receives on queue 1. */
    private void connect() {
        key = granted("mr").integer("lkey", 0);
        bridge.run("repeat 2 cq depth=" + dice.between(2 * LONGEST_CHAIN, SMALL_QUEUE));
        QueueSizes most = vendor.largest(type);
        int receiveBuffers = dice.size(1, Math.min(most.receiveBuffers(), MOST_BUFFERS));
        int receiveDepth = dice.between(LONGEST_CHAIN, SMALL_QUEUE);
        boolean shared = dice.oneIn(3);
        if (shared) {
            bridge.run("srq depth=" + receiveDepth + " sge=" + receiveBuffers);
        }
        for (int id = 0; id < 2; id++) {
            boolean signalAll = dice.oneIn(3);
            QueueSizes sizes = QueueSizes.ofDepths(dice.between(LONGEST_CHAIN, SMALL_QUEUE), shared ? 0 : receiveDepth)
                    .withBuffers(dice.size(1, Math.min(most.sendBuffers(), MOST_BUFFERS)), shared ? 0 : receiveBuffers)
                    .withInline(dice.size(0, most.inlineBytes()));
            QueueSizes usable = vendor.usable(type, Spelling.sizes(granted("qp " + Words.word(type) + " cq=0 recv_cq=1 "
                    + Spelling.of(sizes) + (shared ? " srq=0" : "") + (signalAll ? " sig_all" : ""))));
            ends.add(new End(bridge.kernel.queuePairNumber(id), type, signalAll,
                    QueueSizes.ofDepths(usable.sendDepth(), receiveDepth)
                            .withBuffers(usable.sendBuffers(), receiveBuffers).withInline(usable.inlineBytes())));
        }
        String path = bridge.kernel.pathWords();
        bridge.run("state qp=0 init rtr rts " + path + " ; state qp=1 init rtr rts " + path);
        if (type == QueuePairType.UD) {
            bridge.run("ah " + path);
        }
    }

    /** Each bind succeeds only if the invalidation before it worked. */
    private void useWindow() {
        int first = granted("mw").integer("rkey", 0);
        bind(first ^ 1);
        Batch use = batch(0);
        use.add(Operation.WRITE, false, first ^ 1, 0);
        use.add(Operation.READ, true, first ^ 1, 0);
        play(0, use);
        Batch invalidation = batch(0);
        invalidation.add(Operation.SEND_WITH_INVALIDATE, true, 0, first ^ 1);
        play(0, invalidation);
        bind(first ^ 2);
        Batch local = batch(1);
        local.add(Operation.LOCAL_INVALIDATE, " inv=" + Batch.unsigned(first ^ 2), true, "");
        play(1, local);
        bind(first ^ 3);
    }

    private void bind(int newKey) {
        Batch batch = batch(1);
        batch.add(Operation.BIND_WINDOW, " rkey=" + Batch.unsigned(newKey) + " length=" + DataWindow.BYTES + " access="
                + REMOTE_WRITE_AND_READ, true, "");
        play(1, batch);
    }

    private void failAndFlush() {
        String buffer = " sge=" + DataWindow.ADDRESS + ":8:" + key;
        Batch untouched = batch(0);
        bridge.run("send qp=0 write id=1 raddr=" + (DataWindow.ADDRESS + DataWindow.BYTES) + " rkey=" + key + buffer
                + " | write id=2 raddr=" + (DataWindow.ADDRESS + Long.BYTES) + " rkey=" + key + buffer);
        String owner = " qp_num=" + ends.getFirst().number();
        expect(0, List.of("wr_id=1 status=" + CompletionStatus.REM_ACCESS_ERR.code() + owner,
                "wr_id=2 status=" + CompletionStatus.WR_FLUSH_ERR.code() + owner));
        untouched.checkMemory();
    }

    private Batch batch(int sender) {
        return new Batch(dice, ends.get(sender), ends.get(sender ^ 1), bridge.data, key);
    }

    private void play(int sender, Batch batch) {
        if (!batch.receives.isEmpty()) {
            bridge.run("recv qp=" + (sender ^ 1) + " " + String.join(" | ", batch.receives));
        }
        bridge.run("send qp=" + sender + " " + String.join(" | ", batch.sends));
        expect(0, batch.sendCompletions);
        expect(1, batch.receiveCompletions);
        batch.checkMemory();
    }

    /** Polls until there are as many completions as expected, each of which must have the fields that are given. */
    private void expect(int queue, List<String> expected) {
        List<String> polled = new ArrayList<>();
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        do {
            bridge.run("poll cq=" + queue).stream().filter(line -> line.startsWith("wc ")).forEach(polled::add);
        } while (polled.size() < expected.size() && System.nanoTime() - deadline < 0);
        for (int i = 0; i < Math.max(polled.size(), expected.size()); i++) {
            if (i >= polled.size() || i >= expected.size() || !WorkCompletion.fields(polled.get(i)).entrySet()
                    .containsAll(WorkCompletion.fields(expected.get(i)).entrySet())) {
                throw new IllegalStateException("Completion " + i + " is wrong.\n  expected: " + expected
                        + "\n  polled:   " + polled);
            }
        }
    }

    private Words granted(String line) {
        return Words.of(bridge.run(line).getLast());
    }
}
