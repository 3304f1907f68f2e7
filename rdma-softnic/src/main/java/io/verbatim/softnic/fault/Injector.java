package io.verbatim.softnic.fault;

import io.verbatim.AsyncEvent;
import io.verbatim.CompletionStatus;
import io.verbatim.Gid;
import io.verbatim.Port;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.softnic.FaultInjector;
import io.verbatim.softnic.adapter.Adapter;
import io.verbatim.softnic.link.EventCounts;
import io.verbatim.softnic.pcap.PcapFile;
import io.verbatim.spi.DeviceEvents;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** An adapter's faults as they are now. Its monitor guards the changes; the hooks read without it. */
public final class Injector implements FaultInjector {
    private static final Duration LONGEST_DELAY = Duration.ofHours(1);
    /** Those that every adapter's completions can express for a send, so that a test runs unchanged on each. */
    private static final Set<CompletionStatus> ERRORS = EnumSet.of(CompletionStatus.LOC_LEN_ERR,
            CompletionStatus.LOC_QP_OP_ERR, CompletionStatus.LOC_PROT_ERR, CompletionStatus.MW_BIND_ERR,
            CompletionStatus.BAD_RESP_ERR, CompletionStatus.REM_INV_REQ_ERR, CompletionStatus.REM_ACCESS_ERR,
            CompletionStatus.REM_OP_ERR, CompletionStatus.RETRY_EXC_ERR, CompletionStatus.RNR_RETRY_EXC_ERR);

    final Chance duplication = new Chance();
    final Chance reordering = new Chance();
    private final Chance leavingLoss = new Chance();
    private final Chance arrivingLoss = new Chance();
    private final Adapter adapter;
    private final Cuts cuts = new Cuts();
    private final RequestFaults requests;
    private final EventCounts<Injected> counts = new EventCounts<>(Injected.class);
    private final List<DeviceEvents> contexts = new ArrayList<>();
    private volatile boolean on;
    private volatile long delayNanos;
    private volatile @Nullable PcapFile capture;
    private @Nullable PacketFaults packets;
    private boolean closed;

    /** The adapter needs only its scheduler so far. */
    public Injector(Adapter adapter) {
        this.adapter = adapter;
        requests = new RequestFaults(this, adapter.scheduler());
        restartChances(0);
    }

    /** Whether there is any fault or a capture. */
    public boolean isOn() {
        return on;
    }

    public RequestFaults requests() {
        return requests;
    }

    public Cuts cuts() {
        return cuts;
    }

    public @Nullable PcapFile capture() {
        return capture;
    }

    /** Puts the faults before a link's one UDP socket. */
    public synchronized PacketFaults packets(InetSocketAddress local,
            BiConsumer<ByteBuffer, InetSocketAddress> socket) {
        packets = new PacketFaults(this, adapter.scheduler(), local, socket);
        return packets;
    }

    /** Decides the fate of a packet or message from another device, and counts it. */
    public boolean dropsArriving(Gid source) {
        return drops(cuts.separate(source), arrivingLoss);
    }

    /** The link's port, in the state that the faults give it. */
    public Port port() {
        Port port = adapter.link().port();
        return cuts.isPortDown()
                ? Port.of(port.number(), Port.State.DOWN).withMtu(port.activeMtu(), port.maxMtu()).withLid(port.lid())
                        .withGids(port.gids())
                : port;
    }

    /** Tells a context of the port's changes, until {@link #unsubscribe}. */
    public synchronized void subscribe(DeviceEvents context) {
        contexts.add(context);
    }

    public synchronized void unsubscribe(DeviceEvents context) {
        contexts.remove(context);
    }

    public Map<String, Long> counters() {
        return counts.snapshot();
    }

    /** The link has been closed. */
    public synchronized void close() {
        closed = true;
        PcapFile file = capture;
        capture = null;
        if (file != null) {
            file.close();
        }
    }

    @Override
    public FaultInjector seed(long seed) {
        return change(() -> restartChances(seed));
    }

    @Override
    public FaultInjector loss(double share) {
        requireShare("loss", share, carrier() != Carrier.STREAM);
        return change(() -> {
            leavingLoss.set(share);
            arrivingLoss.set(share);
        });
    }

    @Override
    public FaultInjector duplication(double share) {
        requireShare("duplication", share, carrier() == Carrier.PACKETS);
        return change(() -> duplication.set(share));
    }

    @Override
    public FaultInjector reordering(double share) {
        requireShare("reordering", share, carrier() == Carrier.PACKETS);
        return change(() -> reordering.set(share));
    }

    @Override
    public FaultInjector delay(Duration delay) {
        if (delay.isNegative() || delay.compareTo(LONGEST_DELAY) > 0) {
            throw invalid("a delay of " + delay, "it must be from zero to an hour");
        }
        return change(() -> {
            delayNanos = delay.toNanos();
            requests.delayChanged();
        });
    }

    @Override
    public FaultInjector partition(Gid peer) {
        requirePeer(peer);
        return change(() -> cuts.add(peer));
    }

    @Override
    public FaultInjector isolate() {
        return change(cuts::isolate);
    }

    @Override
    public FaultInjector heal() {
        return change(cuts::heal);
    }

    @Override
    public FaultInjector portDown() {
        return change(() -> setPortDown(true));
    }

    @Override
    public FaultInjector portUp() {
        return change(() -> setPortDown(false));
    }

    @Override
    public FaultInjector failRequest(long n, CompletionStatus status) {
        if (n < 1) {
            throw invalid("an error in request " + n, "the next request is number 1");
        }
        if (!ERRORS.contains(status)) {
            throw invalid("the status " + status, "the errors that a send can end with on every device are " + ERRORS);
        }
        return change(() -> requests.failAt(n, status));
    }

    @Override
    public FaultInjector clear() {
        return change(() -> {
            chances().forEach(chance -> chance.set(0));
            delayNanos = 0;
            requests.clearErrors();
            requests.delayChanged();
            cuts.heal();
            setPortDown(false);
        });
    }

    @Override
    public FaultInjector startCapture(Path file) {
        if (carrier() == Carrier.MESSAGES) {
            throw unsupported("capture the packets of");
        }
        return change(() -> {
            if (capture != null) {
                throw new VerbsException(Reason.INVALID_STATE,
                        adapter + " is being captured to " + capture + " already. Call stopCapture first.");
            }
            capture = PcapFile.create(file);
        });
    }

    @Override
    public synchronized FaultInjector stopCapture() {
        PcapFile file = capture;
        change(() -> capture = null);
        if (file != null) {
            file.close();
            file.requireComplete();
        }
        return this;
    }

    Carrier carrier() {
        return adapter.link().carrier();
    }

    long delayNanos() {
        return delayNanos;
    }

    void count(Injected event) {
        counts.count(event);
    }

    boolean dropsLeaving(boolean cut) {
        return drops(cut, leavingLoss);
    }

    synchronized void refresh() {
        boolean before = on;
        on = chances().stream().anyMatch(Chance::isSet) || delayNanos > 0 || cuts.any() || requests.hasErrors()
                || capture != null;
        if (on && !before) {
            adapter.link().expectFaults();
        }
    }

    private void requireShare(String fault, double share, boolean possible) {
        if (!(share >= 0 && share <= 1)) {
            throw invalid(fault + " of " + share, "a share is from 0 to 1, such as 0.05 for 5%");
        }
        if (share > 0 && !possible) {
            throw unsupported("inject " + fault + " into");
        }
    }

    /** A partition from an address that no peer can have would do nothing. */
    private void requirePeer(Gid peer) {
        Gid own = adapter.link().port().gids().getFirst().gid();
        if (carrier() == Carrier.MESSAGES ? peer.high() != own.high() : peer.isIpv4() != own.isIpv4()) {
            throw invalid("a partition from " + peer, "its peers have GIDs like its own, " + own
                    + ". Name the GID of the peer's port, or partition it from all");
        }
    }

    private synchronized FaultInjector change(Runnable change) {
        if (closed) {
            throw new VerbsException(Reason.CLOSED, "Cannot change the faults of " + adapter + ": it is closed.");
        }
        change.run();
        if (packets != null) {
            packets.sendDue(); // While the hooks are still on, so that no later packet overtakes those that waited.
        }
        refresh();
        return this;
    }

    private boolean drops(boolean cut, Chance loss) {
        if (!cut && !loss.strikes()) {
            return false;
        }
        count(cut ? Injected.INJECTED_CUTS : Injected.INJECTED_LOSSES);
        return true;
    }

    private void setPortDown(boolean down) {
        if (cuts.isPortDown() != down) {
            cuts.setPortDown(down);
            refresh(); // Whoever hears of it finds it so.
            AsyncEvent.Type type = down ? AsyncEvent.Type.PORT_DOWN : AsyncEvent.Type.PORT_ACTIVE;
            contexts.forEach(context -> context.raise(type, Adapter.PORT));
        }
    }

    private List<Chance> chances() {
        return List.of(leavingLoss, arrivingLoss, duplication, reordering);
    }

    private void restartChances(long seed) {
        SplittableRandom root = new SplittableRandom(seed);
        chances().forEach(chance -> chance.restart(root.split()));
    }

    private VerbsException invalid(String fault, String why) {
        return new VerbsException(Reason.INVALID_ARGUMENT,
                "Cannot inject " + fault + " into " + adapter + ": " + why + ".");
    }

    private VerbsException unsupported(String action) {
        return new VerbsException(Reason.UNSUPPORTED, "Cannot " + action + " " + adapter + " on its link: "
                + carrier().nature + ". Set verbatim.link=roce, which also works on loopback.");
    }
}
