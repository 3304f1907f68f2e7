package io.verbatim.oracle.random;

import io.verbatim.Operation;
import io.verbatim.QueuePairType;
import io.verbatim.oracle.kernel.DeviceType;
import io.verbatim.oracle.kernel.StandIn;
import io.verbatim.oracle.kernel.Vendor;
import io.verbatim.oracle.kernel.Vendor.Trait;
import io.verbatim.oracle.random.Ledger.Completions;
import io.verbatim.oracle.random.Ledger.Pair;
import io.verbatim.oracle.random.Ledger.Receives;
import io.verbatim.oracle.text.Spelling;
import io.verbatim.oracle.text.Words;
import io.verbatim.spi.QueueSizes;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;

/** Makes one valid scenario: the same one for the same device and seed. */
public final class ScenarioGenerator {
    private static final int ACTIONS = 120;
    private static final int MOST_QUEUE_PAIRS = 4;
    /** Enough to use up the doorbell registers that a queue pair may have to itself. */
    private static final int MOST_EVER_CREATED = 10;
    private static final int ADDRESS_HANDLES = 3;
    private static final int WINDOWS = 2;
    private static final int DEEPEST_COMPLETIONS = 200;
    private static final int DEEPEST_SHARED = 40;

    private enum Action {
        SEND(24), STREAK(4), RECEIVE(12), COMPLETE(18), DELIVER(12), POLL(14), ARM(3), LAP_SENDS(3), LAP_RECEIVES(2),
        FAIL(1), RESET(2), DESTROY(1), CREATE(2);

        private final int weight;

        Action(int weight) {
            this.weight = weight;
        }
    }

    private static final List<Action> WEIGHTED = Arrays.stream(Action.values())
            .flatMap(action -> Collections.nCopies(action.weight, action).stream()).toList();

    private final Dice dice;
    private final StandIn device;
    private final Vendor vendor;
    private final List<Completions> completions = new ArrayList<>();
    private final List<Receives> shared = new ArrayList<>();
    private final List<Pair> pairs = new ArrayList<>();
    private final List<Integer> windowKeys = new ArrayList<>();
    private final Requests requests;
    private int created;

    public ScenarioGenerator(DeviceType type, long seed) {
        dice = new Dice(seed);
        device = dice.knobs(type);
        vendor = device.newVendor();
        requests = new Requests(dice, vendor, windowKeys);
    }

    /** The device, with the knobs that the seed chose. */
    public StandIn device() {
        return device;
    }

    /** Plays the scenario. Call it once. */
    public void play(Stage stage) {
        createShared(stage);
        Traffic traffic = new Traffic(dice, stage, requests, vendor.traits(), ADDRESS_HANDLES);
        for (int i = 0; i < ACTIONS; i++) {
            if (pairs.isEmpty()) {
                createPair(stage);
            }
            act(dice.among(WEIGHTED), dice.among(pairs), stage, traffic);
        }
        completions.forEach(traffic::pollAll);
        pairs.forEach(pair -> stage.run("destroy qp " + pair.selector()));
        shared.forEach(queue -> stage.run("destroy srq " + queue.selector));
        completions.forEach(queue -> stage.run("destroy cq cq=" + queue.id()));
    }

    private void act(Action action, Pair pair, Stage stage, Traffic traffic) {
        Completions queue = dice.oneIn(2) ? pair.sendCompletions : pair.receiveCompletions;
        switch (action) {
            case SEND -> traffic.send(pair);
            case STREAK -> unlessFailed(pair, traffic::streak);
            case RECEIVE -> traffic.receive(pair);
            case COMPLETE -> traffic.complete(pair);
            case DELIVER -> traffic.deliver(pair);
            case POLL -> traffic.poll(queue);
            case ARM -> stage.run("arm cq=" + queue.id() + dice.maybe(2, "solicited")
                    + dice.maybe(2, "; event cq=" + queue.id()));
            case LAP_SENDS -> unlessFailed(pair, traffic::lapSends);
            case LAP_RECEIVES -> unlessFailed(pair, traffic::lapReceives);
            case FAIL -> unlessFailed(pair, traffic::fail);
            case RESET -> reset(pair, stage);
            case DESTROY -> destroy(pair, stage, traffic);
            case CREATE -> {
                if (pairs.size() < MOST_QUEUE_PAIRS && created < MOST_EVER_CREATED) {
                    createPair(stage);
                }
            }
        }
    }

    private static void unlessFailed(Pair pair, Consumer<Pair> action) {
        if (!pair.failed) {
            action.accept(pair);
        }
    }

    private void reset(Pair pair, Stage stage) {
        if (!vendor.traits().contains(Trait.NO_RESET)) {
            stage.run("state " + pair.selector() + " reset");
            pair.purge();
            connect(pair, stage);
        }
    }

    private void destroy(Pair pair, Stage stage, Traffic traffic) {
        if (vendor.traits().contains(Trait.LEAVES_ENTRIES)) {
            traffic.pollAll(pair.sendCompletions);
            traffic.pollAll(pair.receiveCompletions);
        }
        stage.run("destroy qp " + pair.selector());
        pair.purge();
        pairs.remove(pair);
    }

    private void createShared(Stage stage) {
        stage.run("grain " + dice.among(List.of(16, 16, 4, 1)));
        for (int id = 0, count = dice.between(1, 2); id < count; id++) {
            int depth = number(stage.create("cq depth=" + dice.size(1, DEEPEST_COMPLETIONS)), "depth");
            completions.add(new Completions(id, depth, new ArrayDeque<>()));
            stage.run("dump cq" + id + ".ring");
        }
        if (dice.oneIn(2)) {
            Receives queue = new Receives("srq=0", true, dice.size(1, DEEPEST_SHARED),
                    dice.size(1, vendor.largest(QueuePairType.RC).receiveBuffers()));
            stage.create("srq depth=" + queue.depth + " sge=" + queue.buffers);
            stage.run("dump srq0.ring");
            shared.add(queue);
        }
        for (int i = 0; vendor.types().contains(QueuePairType.UD) && i < ADDRESS_HANDLES; i++) {
            stage.create("ah" + requests.path(device.isEthernet()));
        }
        if (vendor.operations().contains(Operation.BIND_WINDOW)) {
            stage.create("mr");
            for (int i = 0; i < WINDOWS; i++) {
                windowKeys.add(number(stage.create("mw"), "rkey"));
            }
        }
    }

    private void createPair(Stage stage) {
        QueuePairType type = dice.oneIn(3) ? QueuePairType.RC : dice.among(vendor.types().stream().sorted().toList());
        QueueSizes most = vendor.largest(type);
        Completions sends = dice.among(completions);
        Completions receives = dice.among(completions);
        boolean signalAll = dice.oneIn(3);
        boolean usesShared = !shared.isEmpty() && dice.oneIn(2);
        String ownReceives = " rq=" + dice.size(1, most.receiveDepth()) + " recv_sge="
                + dice.size(1, most.receiveBuffers());
        String granted = stage.create("qp %s cq=%d recv_cq=%d sq=%d send_sge=%d inline=%d%s%s".formatted(
                Words.word(type), sends.id(), receives.id(), dice.size(1, most.sendDepth()),
                dice.size(1, most.sendBuffers()), dice.size(0, most.inlineBytes()),
                usesShared ? " srq=0" : ownReceives, signalAll ? " sig_all" : ""));
        QueueSizes sizes = vendor.usable(type, Spelling.sizes(Words.of(granted)));
        int id = created++;
        Pair pair = new Pair(id, type, signalAll, sizes, sends, receives, usesShared
                ? shared.getFirst()
                : new Receives("qp=" + id, false, sizes.receiveDepth(), sizes.receiveBuffers()));
        pairs.add(pair);
        connect(pair, stage);
        stage.run("dump qp" + id + ".sq" + (usesShared ? "" : " ; dump qp" + id + ".rq"));
    }

    private void connect(Pair pair, Stage stage) {
        stage.run("state " + pair.selector() + " init rtr rts" + requests.path(device.isEthernet()));
    }

    private static int number(String granted, String key) {
        return Words.of(granted).integer(key, 0);
    }
}
