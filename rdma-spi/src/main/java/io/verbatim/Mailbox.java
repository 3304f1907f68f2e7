package io.verbatim;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A bounded queue from a provider's thread to the application. */
final class Mailbox<T> {
    final Signal signal = new Signal();
    private final ArrayDeque<T> items = new ArrayDeque<>();
    private final int capacity;
    private @Nullable VerbsException end;

    Mailbox(int capacity) {
        this.capacity = capacity;
    }

    /** Returns false if it is full or has ended. */
    boolean offer(T item) {
        synchronized (this) {
            if (end != null || items.size() >= capacity) {
                return false;
            }
            items.add(item);
        }
        signal.raise();
        return true;
    }

    synchronized @Nullable T poll() {
        return items.poll();
    }

    synchronized @Nullable VerbsException endCause() {
        return end;
    }

    /** Takes no more items, makes waits throw {@code cause}, and returns what was never taken. */
    List<T> end(VerbsException cause) {
        List<T> left;
        synchronized (this) {
            end = cause;
            left = List.copyOf(items);
            items.clear();
        }
        signal.raise();
        return left;
    }

    Optional<T> await(Duration timeout) throws InterruptedException {
        long deadline = Deadline.after(timeout);
        while (true) {
            long seen = signal.generation();
            T item = poll();
            VerbsException cause = endCause();
            if (item == null && cause != null) {
                throw Failures.again(cause);
            }
            if (item != null || Deadline.passed(deadline)) {
                return Optional.ofNullable(item);
            }
            signal.await(seen, deadline);
        }
    }
}
