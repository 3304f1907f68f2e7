package io.verbatim.softnic.adapter;

import io.verbatim.AddressVector;
import io.verbatim.Capabilities;
import io.verbatim.Limit;
import io.verbatim.Operation;
import io.verbatim.ResourcePool;
import io.verbatim.Transport;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.softnic.fault.Injector;
import io.verbatim.softnic.model.CompletionQueueModel;
import io.verbatim.softnic.model.DeviceFault;
import io.verbatim.softnic.model.DeviceProfile;
import io.verbatim.spi.CompletionQueueOwner;
import io.verbatim.uverbs.driver.NumberTable;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One software device: its limits, tables, counters, thread and link. Thread-safe. */
public final class Adapter {
    public static final int PORT = 1;
    private static final Logger LOG = LoggerFactory.getLogger(Adapter.class);
    /** The numbers below are special on InfiniBand, and the one after the last stands for multicast. */
    private static final int FIRST_QUEUE_PAIR = 2;
    private static final int LAST_QUEUE_PAIR = 0xff_fffe;
    private static final int RANDOM_START_BOUND = 0x8000;
    private static final int KEPT_FAULTS = 64;

    final KeyTable keys;
    final Accessors accessors = new Accessors();
    final Pools pools;
    final long largestMessage;
    final int largestDatagram;
    final boolean servesAtomics;
    private final String name;
    private final Transport transport;
    private final Scheduler scheduler;
    private final Injector injector;
    private final Link link;
    private final Capabilities capabilities;
    private final NumberTable<SoftQueuePair> queuePairs = new NumberTable<>();
    private final Map<Counter, LongAdder> counts = new EnumMap<>(Counter.class);
    private final List<String> faults = new ArrayList<>();
    /** Starts at random, so that a program which mixes up local and remote numbers does not work by luck. */
    private int lastNumber = ThreadLocalRandom.current().nextInt(FIRST_QUEUE_PAIR, RANDOM_START_BOUND);

    /**
     * Opens the link and starts the device's thread.
     *
     * @param lockedLimit how many bytes may be registered at once
     * @param links opens the link; the adapter that it gets has only its name, transport, scheduler and injector so far
     */
    public Adapter(DeviceProfile profile, Capabilities offered, long lockedLimit, Function<Adapter, Link> links) {
        name = profile.identity().name();
        transport = profile.identity().transport();
        keys = new KeyTable(profile.keyBits());
        scheduler = new Scheduler(name);
        for (Counter counter : Counter.values()) {
            counts.put(counter, new LongAdder());
        }
        injector = new Injector(this);
        link = links.apply(this);
        capabilities = link.restrict(offered.toBuilder()
                .limit(Limit.REGIONS, Math.min(offered.limit(Limit.REGIONS), keys.share()))
                .limit(Limit.WINDOWS, Math.min(offered.limit(Limit.WINDOWS), keys.share())).build());
        pools = new Pools(name, capabilities, lockedLimit);
        largestMessage = capabilities.limit(Limit.MESSAGE_BYTES);
        largestDatagram = link.port().activeMtu();
        servesAtomics = capabilities.supports(Operation.FETCH_AND_ADD);
        scheduler.start();
    }

    public Transport transport() {
        return transport;
    }

    public Capabilities capabilities() {
        return capabilities;
    }

    public Link link() {
        return link;
    }

    public Scheduler scheduler() {
        return scheduler;
    }

    public Injector injector() {
        return injector;
    }

    public SoftDomain allocateDomain() {
        return create(Limit.DOMAINS, () -> new SoftDomain(this));
    }

    /** If making the queue's model throws, nothing is left behind. */
    public SoftCompletionQueue createCompletionQueue(CompletionQueueOwner owner,
            Function<SoftCompletionQueue, CompletionQueueModel> models) {
        return create(Limit.COMPLETION_QUEUES, () -> new SoftCompletionQueue(this, owner, models));
    }

    /** {@code parts} makes the model and chooses the number. If it throws, nothing is left behind. */
    public synchronized SoftQueuePair createQueuePair(SoftDomain domain, Supplier<SoftQueuePair.Parts> parts) {
        SoftQueuePair queuePair = create(Limit.QUEUE_PAIRS, () -> new SoftQueuePair(domain, parts.get()));
        queuePairs.put(queuePair.number(), queuePair);
        return queuePair;
    }

    /** Numbers go round, so that a peer of a closed queue pair does not reach a new one. */
    public synchronized int freeQueuePairNumber() {
        do {
            lastNumber = lastNumber == LAST_QUEUE_PAIR ? FIRST_QUEUE_PAIR : lastNumber + 1;
        } while (queuePairs.get(lastNumber) != null);
        return lastNumber;
    }

    /** Takes no lock and allocates nothing. */
    public @Nullable SoftQueuePair queuePair(int number) {
        return queuePairs.get(number);
    }

    public List<ResourcePool> pools() {
        return pools.snapshot();
    }

    public void count(Counter counter) {
        count(counter, 1);
    }

    /** The adapter's and the link's counts since the adapter was made. */
    public Map<String, Long> counters() {
        queuePairs.forEach(Adapter::publishCounts);
        Map<String, Long> all = new LinkedHashMap<>();
        counts.forEach((counter, count) -> all.put(counter.key(), count.sum()));
        all.putAll(link.counters());
        all.putAll(injector.counters());
        return all;
    }

    /** Reports what a model threw. Anything but a {@link DeviceFault} is described by its type too. */
    public void reportFault(String where, RuntimeException fault) {
        reportFault(where + ": " + (fault instanceof DeviceFault ? fault.getMessage() : fault.toString()));
        LOG.debug("The fault was found here", fault);
    }

    public void reportFault(String description) {
        count(Counter.DEVICE_FAULTS);
        synchronized (faults) {
            if (faults.size() < KEPT_FAULTS) {
                faults.add(description);
                LOG.error("The driver of {} broke a rule of its device. {}", name, description);
            }
        }
    }

    public List<String> faults() {
        synchronized (faults) {
            return List.copyOf(faults);
        }
    }

    public void requireWithin(Limit limit, long wanted) {
        if (wanted > capabilities.limit(limit)) {
            throw new VerbsException(Reason.INVALID_ARGUMENT, "%s cannot grant %d: its limit %s is %d. Ask for less."
                    .formatted(name, wanted, limit, capabilities.limit(limit)));
        }
    }

    public void requireValid(AddressVector path) {
        if (path.port() != PORT) {
            throw invalidPath(path, "its only port is " + PORT);
        }
        if (path.gid().isEmpty() && transport != Transport.INFINIBAND) {
            throw invalidPath(path, "on Ethernet a path needs a GID");
        }
        if (path.gid().isPresent() && link.port().gids().stream().noneMatch(e -> e.index() == path.sourceGidIndex())) {
            throw invalidPath(path, "its port has no GID at index " + path.sourceGidIndex());
        }
    }

    /** Everything made from it has been closed. */
    public void close() {
        link.close();
        scheduler.stop();
        injector.close();
    }

    void count(Counter counter, long amount) {
        Objects.requireNonNull(counts.get(counter)).add(amount);
    }

    <T> T create(Limit kind, Supplier<T> maker) {
        pools.take(kind);
        try {
            return maker.get();
        } catch (RuntimeException | OutOfMemoryError refused) {
            pools.release(kind);
            throw refused;
        }
    }

    void forget(SoftQueuePair queuePair) {
        publishCounts(queuePair);
        queuePairs.remove(queuePair.number());
        queuePair.requester().awaitAccess();
        queuePair.responder().awaitAccess();
        pools.release(Limit.QUEUE_PAIRS);
    }

    private static void publishCounts(SoftQueuePair queuePair) {
        queuePair.requester().publishCounts();
        queuePair.responder().publishCounts();
    }

    private VerbsException invalidPath(AddressVector path, String why) {
        return new VerbsException(Reason.INVALID_ARGUMENT,
                name + " cannot use the path from " + path + ": " + why + ". Device.pathTo makes one that suits it.");
    }

    @Override
    public String toString() {
        return name;
    }
}
