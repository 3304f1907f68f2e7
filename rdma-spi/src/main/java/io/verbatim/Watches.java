package io.verbatim;

import io.verbatim.VerbsException.Reason;
import java.util.Optional;
import java.util.function.Consumer;

/** How each kind of object delivers its events to a {@link Poller}'s handler. */
final class Watches {
    /** The most events of one object in a round, so that a busy one cannot starve the rest. */
    private static final int SHARE = 64;

    private Watches() {
    }

    static Watch of(Poller poller, CompletionQueue queue, CompletionHandler handler) {
        return new Watch(poller, queue.signal) {
            private boolean handlerThrew;
            private final CompletionHandler noting = completion -> {
                handlerThrew = true;
                handler.onCompletion(completion);
                handlerThrew = false;
            };

            @Override
            int deliver(boolean beforeSleep) {
                handlerThrew = false;
                try {
                    if (beforeSleep) {
                        queue.armDriver(false);
                    }
                    int delivered = queue.deliver(noting, SHARE);
                    again = delivered > 0 || !beforeSleep;
                    due = delivered == CompletionQueue.BUSY
                            ? Deadline.now() + CompletionQueue.BUSY_RETRY_NANOS
                            : Deadline.NEVER;
                    return Math.max(0, delivered);
                } catch (VerbsException failure) {
                    if (handlerThrew || !queue.isClosed()) {
                        throw failure;
                    }
                    cancel();
                    return 0;
                }
            }
        };
    }

    static Watch of(Poller poller, Connection connection, ConnectionHandler handler) {
        return new Watch(poller, connection.signal) {
            @Override
            int deliver(boolean beforeSleep) {
                Optional<VerbsException> cause = connection.endCause();
                int delivered = 0;
                due = connection.due();
                if (connection.wasEstablished() && !connection.establishedTold.getAndSet(true)) {
                    handler.established(connection);
                    delivered++;
                }
                if (cause.isPresent() && !cancelled) {
                    cancel();
                    if (!connection.endTold.getAndSet(true)) {
                        handler.ended(connection, cause.get());
                        delivered++;
                    }
                }
                again = false;
                return delivered;
            }
        };
    }

    static <T> Watch of(Poller poller, Mailbox<T> mailbox, Consumer<T> handler) {
        return new Watch(poller, mailbox.signal) {
            @Override
            int deliver(boolean beforeSleep) {
                int delivered = 0;
                for (T item; delivered < SHARE && !cancelled && (item = mailbox.poll()) != null; delivered++) {
                    handler.accept(item);
                }
                again = delivered == SHARE;
                VerbsException end = mailbox.endCause();
                if (end != null) {
                    cancel();
                    if (end.reason() != Reason.CLOSED) {
                        throw Failures.again(end);
                    }
                }
                return delivered;
            }
        };
    }
}
