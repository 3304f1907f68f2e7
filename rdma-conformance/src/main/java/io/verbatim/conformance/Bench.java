package io.verbatim.conformance;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import io.verbatim.AsyncEvent;
import io.verbatim.CompletionQueue;
import io.verbatim.Connection;
import io.verbatim.ConnectionOptions;
import io.verbatim.Device;
import io.verbatim.Limit;
import io.verbatim.Listener;
import io.verbatim.ProviderRegistry;
import io.verbatim.QueuePair;
import io.verbatim.QueuePairSpec;
import io.verbatim.QueuePairType;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What a case works with: a newly opened device, two sites, seeded randomness, and waits with deadlines. The far site is
 * on a second device if the run has a {@link Conformance#withPeer}. Everything is closed after the case.
 */
public final class Bench {
    /** Only makes a wrong event likely to be seen; no correct provider depends on its length. */
    private static final Duration MOMENT = Duration.ofMillis(2);
    private static final long RECHECK_NANOS = 200_000;

    /** Ends a case as unsupported. */
    static final class Lacking extends RuntimeException {
        private static final long serialVersionUID = 1;

        Lacking(String what) {
            super(what);
        }
    }

    private final Setup setup;
    private final ProviderRegistry providers;
    private final SplittableRandom random;
    private final Deque<AutoCloseable> owned = new ConcurrentLinkedDeque<>();
    private final Device device;
    private @Nullable Device peerDevice;
    private @Nullable Site near;
    private @Nullable Site far;

    Bench(Setup setup, ProviderRegistry providers, long seed) {
        this.providers = providers;
        this.setup = setup;
        random = new SplittableRandom(seed);
        device = openDevice();
    }

    /** The device that is judged. */
    public Device device() {
        return device;
    }

    /** The device of the far site: {@link #device()} unless the run has a peer. */
    public Device peerDevice() {
        if (peerDevice == null) {
            peerDevice = setup.peer() == null ? device : openPeerDevice();
        }
        return peerDevice;
    }

    /** Opens the judged device once more. */
    public Device openDevice() {
        return own(providers.open(setup.configuration()));
    }

    /** Opens the far site's device once more. */
    public Device openPeerDevice() {
        return own(providers.open(Objects.requireNonNullElse(setup.peer(), setup.configuration())));
    }

    public Site near() {
        if (near == null) {
            near = siteOn(device);
        }
        return near;
    }

    public Site far() {
        if (far == null) {
            far = siteOn(peerDevice());
        }
        return far;
    }

    /** A further site, with a domain of its own. */
    public Site siteOn(Device opened) {
        return new Site(opened, randomBytes(Site.BYTES));
    }

    /** Whether both devices have it. */
    public boolean has(Need need) {
        return need.isMetBy(device.capabilities()) && need.isMetBy(peerDevice().capabilities());
    }

    /** The lower of the two devices' limits, and at most {@link Integer#MAX_VALUE}. */
    public int limit(Limit limit) {
        return Math.clamp(Math.min(device.capabilities().limit(limit), peerDevice().capabilities().limit(limit)), 0,
                Integer.MAX_VALUE);
    }

    /** Ends the case as unsupported unless the condition holds. Base it on what the device advertises, never on a failure. */
    public void require(boolean condition, String what) {
        if (!condition) {
            throw new Lacking(what);
        }
    }

    /** For the case's own thread. */
    public SplittableRandom random() {
        return random;
    }

    public byte[] randomBytes(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    /** How long to wait for something that should happen. */
    public Duration patience() {
        return setup.patience();
    }

    /** A timeout that passes only after the case's own deadline, for a wait that something else must end. */
    public Duration forever() {
        return Duration.ofDays(1);
    }

    /** How long to wait for something that should not happen. */
    public Duration moment() {
        return MOMENT;
    }

    /** The default options, with this run's patience as the timeout. */
    public ConnectionOptions options() {
        return ConnectionOptions.defaults().withTimeout(patience());
    }

    /** Connects two RC queue pairs, by hand where the devices can, and returns the near end. It must send first. */
    public End connect() {
        return connect(spec -> spec);
    }

    /** Like {@link #connect()}; {@code shape} changes the {@link Site#spec()} of both ends. */
    public End connect(UnaryOperator<QueuePairSpec> shape) {
        return connect(QueuePairType.RC, shape);
    }

    /** UD ends are not connected, but {@link End#send} addresses the other. */
    public End connect(QueuePairType type, UnaryOperator<QueuePairSpec> shape) {
        return connect(near(), shape.apply(near().spec(type)), far(), shape.apply(far().spec(type)), options());
    }

    public End connect(ConnectionOptions options) {
        return connect(near(), near().spec(), far(), far().spec(), options);
    }

    public End connect(QueuePairSpec nearSpec, QueuePairSpec farSpec) {
        return connect(near(), nearSpec, far(), farSpec, options());
    }

    public End connect(Site from, QueuePairSpec fromSpec, Site to, QueuePairSpec toSpec, ConnectionOptions options) {
        if (fromSpec.type() == QueuePairType.RC && !has(Need.MANUAL_CONNECTION)) {
            assertTrue(has(Need.CONNECTION_MANAGEMENT),
                    "Nothing can connect: that takes the feature MANUAL_CONNECTION or CONNECTION_MANAGEMENT");
            return establish(from, fromSpec, to, toSpec, options);
        }
        QueuePair first = from.domain().createQueuePair(fromSpec);
        QueuePair second = to.domain().createQueuePair(toSpec);
        if (fromSpec.type() == QueuePairType.UD) {
            first.activate(End.QUEUE_KEY);
            second.activate(End.QUEUE_KEY);
        } else {
            first.connectTo(second.address(), options);
            second.connectTo(first.address(), options);
        }
        return new End(this, from, first, null).pairedWith(new End(this, to, second, null));
    }

    /** Like {@link #connect()}, always through connection management. */
    public End establish() {
        return establish(near(), near().spec(), far(), far().spec(), options());
    }

    public End establish(Site from, QueuePairSpec fromSpec, Site to, QueuePairSpec toSpec, ConnectionOptions options) {
        try (Listener listener = listen(to.device())) {
            Connection active = from.domain().prepare(listener.address(), fromSpec, options);
            active.start();
            if (active.state() == Connection.State.ENDED) {
                active.establish();
            }
            Connection passive = listener.accept(to.domain(), toSpec, options);
            active.establish();
            return pair(from, active, to, passive);
        } catch (InterruptedException e) {
            throw interrupted(e);
        }
    }

    /** Ends for queue pairs of the near and the far site that the case brings up itself. */
    public End pair(QueuePair nearPair, QueuePair farPair) {
        return new End(this, near(), nearPair, null).pairedWith(new End(this, far(), farPair, null));
    }

    public End pair(Site from, Connection active, Site to, Connection passive) {
        return new End(this, from, active.queuePair(), active)
                .pairedWith(new End(this, to, passive.queuePair(), passive));
    }

    /** Listens on a free port of the device's own first address. */
    public Listener listen(Device on) {
        assertFalse(on.info().addresses().isEmpty(), "The device has no IP address to listen on");
        return on.listen(new InetSocketAddress(on.info().addresses().getFirst(), 0));
    }

    /** Waits for one completion. */
    public Done next(CompletionQueue queue) {
        List<Done> taken = new ArrayList<>(1);
        long start = System.nanoTime();
        try {
            queue.await(completion -> taken.add(Done.of(completion)), 1, patience());
        } catch (InterruptedException e) {
            throw interrupted(e);
        }
        assertFalse(taken.isEmpty(), () -> "No completion came within " + patience().toMillis() + " ms");
        assertTrue(System.nanoTime() - start < patience().toNanos(), () -> "Nothing woke the wait for " + taken);
        return taken.getFirst();
    }

    public void assertQuiet(CompletionQueue queue) {
        try {
            queue.await(completion -> fail("Unexpected completion: " + completion), MOMENT);
        } catch (InterruptedException e) {
            throw interrupted(e);
        }
    }

    /** Waits for an asynchronous event of that type, passing over others. */
    public AsyncEvent event(Device of, AsyncEvent.Type type) {
        try {
            while (true) {
                AsyncEvent event = of.awaitEvent(patience())
                        .orElseThrow(() -> new AssertionError("No event " + type + " came"));
                if (event.type() == type) {
                    return event;
                }
            }
        } catch (InterruptedException e) {
            throw interrupted(e);
        }
    }

    /** Waits for a condition that nothing signals. */
    public void eventually(String what, BooleanSupplier condition) {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            assertTrue(System.nanoTime() - start < patience().toNanos(), () -> "Waited in vain until " + what);
            assertFalse(Thread.currentThread().isInterrupted(), "Interrupted");
            LockSupport.parkNanos(RECHECK_NANOS);
        }
    }

    /** Starts a platform thread, which is interrupted after the case. */
    public <T> Task<T> spawn(Callable<T> work) {
        return spawn(Thread.ofPlatform().daemon(), work);
    }

    public <T> Task<T> spawn(Thread.Builder kind, Callable<T> work) {
        Task<T> task = new Task<>(this, kind, work);
        owned.push(task::interrupt);
        return task;
    }

    /** A temporary file. */
    public Path file(byte[] contents) throws IOException {
        Path file = Files.createTempFile("verbatim-conformance", null);
        owned.addLast(() -> Files.deleteIfExists(file));
        return Files.write(file, contents);
    }

    /** An arena for memory to register. It is closed after the devices, unless the case has closed it. */
    public Arena arena() {
        Arena arena = Arena.ofShared();
        owned.addLast(() -> {
            if (arena.scope().isAlive()) {
                arena.close();
            }
        });
        return arena;
    }

    /** Closes it after the case, before what was owned earlier. */
    public <T extends AutoCloseable> T own(T resource) {
        owned.push(resource);
        return resource;
    }

    /** A failure to close fails the case. */
    void close() {
        AssertionError unclean = new AssertionError("Closing after the case failed");
        for (AutoCloseable next; (next = owned.poll()) != null;) {
            try {
                next.close();
            } catch (Exception failure) {
                unclean.addSuppressed(failure);
            }
        }
        if (unclean.getSuppressed().length > 0) {
            throw unclean;
        }
    }

    private static AssertionError interrupted(InterruptedException cause) {
        Thread.currentThread().interrupt();
        return new AssertionError("The case was interrupted", cause);
    }
}
