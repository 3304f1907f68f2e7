package io.verbatim;

import io.verbatim.VerbsException.Reason;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Ties an object to those that it depends on, so that everything is released once and in a safe order. */
final class Lifetime {
    private static final Logger LOG = LoggerFactory.getLogger(Lifetime.class);

    /** The order in which dependents are closed: whatever can start a transfer goes before any memory. */
    enum Stage {
        // Windows precede queue pairs, which a device may refuse to destroy while a window is bound through them.
        LISTENER, CONNECTION, WINDOW, QUEUE_PAIR, SHARED_QUEUE, ADDRESS_HANDLE, REGION, DOMAIN, COMPLETION_QUEUE, DEVICE
    }

    private final ControlLock control;
    private final Object owner;
    private final Stage stage;
    private final Runnable release;
    private final List<Lifetime> parents = new ArrayList<>(1);
    private final Set<Lifetime> dependents = new LinkedHashSet<>();
    private volatile boolean closed;

    Lifetime(ControlLock control, Object owner, Stage stage, Runnable release) {
        this.control = control;
        this.owner = owner;
        this.stage = stage;
        this.release = release;
    }

    /** A lifetime that ends before this one. Call it under the control lock. */
    Lifetime dependent(Object dependentOwner, Stage dependentStage, Runnable dependentRelease) {
        return new Lifetime(control, dependentOwner, dependentStage, dependentRelease).alsoWithin(this);
    }

    Lifetime alsoWithin(Lifetime parent) {
        parents.add(parent);
        parent.dependents.add(this);
        return this;
    }

    boolean isClosed() {
        return closed;
    }

    void requireOpen() {
        if (closed) {
            throw Failures.closed(owner);
        }
    }

    /** Makes a control call, during which the owner stays open. */
    <T> T call(Supplier<T> action) {
        return control.call(() -> {
            requireOpen();
            return action.get();
        });
    }

    void run(Runnable action) {
        control.run(() -> {
            requireOpen();
            action.run();
        });
    }

    void close() {
        control.run(() -> {
            if (closed) {
                return;
            }
            List<Lifetime> newestFirst = new ArrayList<>(dependents).reversed();
            newestFirst.stream().sorted(Comparator.comparing(each -> each.stage)).forEachOrdered(Lifetime::close);
            try {
                release.run();
            } catch (RuntimeException failure) {
                if (failure instanceof VerbsException refusal && refusal.reason() == Reason.BUSY) {
                    throw refusal;
                }
                // A device that has failed must not keep the application from closing the rest.
                LOG.warn("Could not release {} cleanly: {}", owner, failure.toString());
            }
            closed = true;
            parents.forEach(parent -> parent.dependents.remove(this));
        });
    }
}
