package io.verbatim.uverbs.driver;

import io.verbatim.spi.QueueOwner;
import io.verbatim.spi.QueuePairSetup;
import io.verbatim.spi.QueueSizes;
import io.verbatim.uverbs.Uverbs;
import io.verbatim.uverbs.Uverbs.CreatedQueuePair;
import io.verbatim.uverbs.Uverbs.QueuePairRequest;
import io.verbatim.uverbs.VendorData;
import java.util.Objects;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** What the constructor of a {@link UverbsQueuePair} works with. It must call {@link #create} once. */
public final class QueuePairCreation {
    private final Uverbs uverbs;
    private final UverbsDomain domain;
    private final QueuePairSetup setup;
    private final Resources resources;
    private @Nullable CreatedQueuePair created;

    QueuePairCreation(Uverbs uverbs, UverbsDomain domain, QueuePairSetup setup) {
        this.uverbs = uverbs;
        this.domain = domain;
        this.setup = setup;
        resources = new Resources(uverbs);
    }

    /** What was asked for. Its queues are those that this driver made, and may be cast to the driver's classes. */
    public QueuePairSetup setup() {
        return setup;
    }

    public UverbsDomain domain() {
        return domain;
    }

    public Resources resources() {
        return resources;
    }

    /** Creates the kernel's object, with {@code sizes} as the command's capacities. */
    public CreatedQueuePair create(QueueSizes sizes, VendorData data) {
        return createFor(setup.owner(), sizes, data);
    }

    /**
     * Like {@link #create(QueueSizes, VendorData)}, for a driver that must know when the device fails the queue pair.
     *
     * @param onEvent runs on any thread for each asynchronous event, before the application hears of it
     */
    public CreatedQueuePair create(QueueSizes sizes, VendorData data, Runnable onEvent) {
        return createFor(type -> {
            onEvent.run();
            setup.owner().raise(type);
        }, sizes, data);
    }

    private CreatedQueuePair createFor(QueueOwner listener, QueueSizes sizes, VendorData data) {
        OptionalInt sharedReceives = setup.sharedReceives() instanceof UverbsSharedReceiveQueue shared
                ? OptionalInt.of(shared.handle())
                : OptionalInt.empty();
        QueuePairRequest request = new QueuePairRequest(domain.handle(), setup.type(),
                ((UverbsCompletionQueue) setup.sendCompletions()).handle(),
                ((UverbsCompletionQueue) setup.receiveCompletions()).handle(), sharedReceives, sizes,
                setup.signalAll());
        CreatedQueuePair queuePair = uverbs.createQueuePair(request, listener, data);
        resources.destroyWith(() -> uverbs.destroyQueuePair(queuePair.handle()));
        created = queuePair;
        return queuePair;
    }

    Uverbs uverbs() {
        return uverbs;
    }

    CreatedQueuePair created() {
        return Objects.requireNonNull(created, "The driver has not created the queue pair");
    }
}
