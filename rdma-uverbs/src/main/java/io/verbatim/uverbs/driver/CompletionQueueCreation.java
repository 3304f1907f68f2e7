package io.verbatim.uverbs.driver;

import io.verbatim.AsyncEvent;
import io.verbatim.spi.CompletionQueueOwner;
import io.verbatim.uverbs.VendorData;
import io.verbatim.uverbs.kernel.Uverbs;
import io.verbatim.uverbs.kernel.Uverbs.CreatedCompletionQueue;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What the constructor of a {@link UverbsCompletionQueue} works with. It must call {@code create} once. */
public final class CompletionQueueCreation {
    private final Uverbs uverbs;
    private final int capacity;
    private final boolean singleThreaded;
    private final CompletionQueueOwner owner;
    private final Resources resources;
    private @Nullable CreatedCompletionQueue created;

    CompletionQueueCreation(UverbsDevice device, int capacity, boolean singleThreaded, CompletionQueueOwner owner) {
        uverbs = device.uverbs();
        this.capacity = capacity;
        this.singleThreaded = singleThreaded;
        this.owner = owner;
        resources = device.newResources();
    }

    /** The least number of entries that the queue must hold. */
    public int capacity() {
        return capacity;
    }

    /** Whether the application has promised to use the queue from one thread at a time. */
    public boolean singleThreaded() {
        return singleThreaded;
    }

    /** For an event that the driver itself detects. */
    public CompletionQueueOwner owner() {
        return owner;
    }

    public Resources resources() {
        return resources;
    }

    /** Creates the kernel's object, with {@code entries} as the command's {@code cqe}, and returns the reply's. */
    public int create(int entries, VendorData data) {
        return createFor(owner, entries, data);
    }

    /**
     * Like {@link #create(int, VendorData)}, for a driver that counts completion events.
     *
     * @param onEvent runs on any thread for each event, before the application hears of it
     */
    public int create(int entries, VendorData data, Runnable onEvent) {
        return createFor(new CountingOwner(owner, onEvent), entries, data);
    }

    /**
     * For a device that has no register for arming: prepares a {@code REQ_NOTIFY_CQ} for the created queue. Running it
     * allocates nothing; two threads must not run it at once. Only Linux offers it.
     */
    public Runnable prepareArm(boolean solicitedOnly) {
        return uverbs.prepareArm(handle(), solicitedOnly);
    }

    int handle() {
        return Objects.requireNonNull(created, "The driver has not created the completion queue").handle();
    }

    private int createFor(CompletionQueueOwner listener, int entries, VendorData data) {
        CreatedCompletionQueue queue = uverbs.createCompletionQueue(entries, listener, data);
        resources.destroyWith(() -> uverbs.destroyCompletionQueue(queue.handle()));
        created = queue;
        return queue.entries();
    }

    private record CountingOwner(CompletionQueueOwner owner, Runnable onEvent) implements CompletionQueueOwner {
        @Override
        public void notified() {
            onEvent.run();
            owner.notified();
        }

        @Override
        public void raise(AsyncEvent.Type type) {
            owner.raise(type);
        }
    }
}
