package io.verbatim.softnic.link.iwarp;

import io.verbatim.softnic.link.SocketTurn;
import java.io.IOException;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The link's one thread, which sleeps until a socket is ready and runs the handler attached to its key. While the
 * application spins, its polling threads serve the established connections instead.
 */
final class Reactor {
    private static final Logger LOG = LoggerFactory.getLogger(Reactor.class);
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(5);

    final SocketTurn turn = new SocketTurn();
    private final Selector selector = Selector.open();
    final PolledSockets polled = new PolledSockets(selector, turn);
    private final Consumer<SelectionKey> dispatcher = this::dispatch;
    private final Queue<CountDownLatch> waiters = new ConcurrentLinkedQueue<>();
    private final Thread thread;
    private volatile boolean stopped;

    Reactor(String name) throws IOException {
        thread = Thread.ofPlatform().name(name).daemon().inheritInheritableThreadLocals(false).unstarted(this::run);
    }

    void start() {
        thread.start();
    }

    /** The key watches nothing yet. */
    SelectionKey register(SelectableChannel socket) throws IOException {
        return socket.configureBlocking(false).register(selector, 0);
    }

    void watch(SelectionKey key, int operations) {
        try {
            key.interestOps(operations);
            if (!turn.isLeftToPollers()) {
                wake();
            }
        } catch (CancelledKeyException closed) {
            LOG.trace("A closed socket needs no watching", closed);
        }
    }

    void wake() {
        if (!thread.equals(Thread.currentThread())) {
            selector.wakeup();
        }
    }

    /** Waits until the sockets closed so far have given up their ports, which the JDK leaves to a selection. */
    void awaitRelease() {
        CountDownLatch released = new CountDownLatch(1);
        waiters.add(released);
        turn.recall();
        selector.wakeup();
        boolean interrupted = Thread.interrupted();
        try {
            if (!stopped && !released.await(LONGEST_WAIT.toNanos(), TimeUnit.NANOSECONDS)) {
                LOG.warn("{} is held up, so a closed listener's port is not free yet", thread.getName());
            }
        } catch (InterruptedException again) {
            interrupted = true;
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    void stop() {
        stopped = true;
        turn.recall();
        selector.wakeup();
        try {
            thread.join(LONGEST_WAIT);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void run() {
        try (selector) {
            while (!stopped) {
                Thread.interrupted(); // A stray interrupt would turn every later selection into a spin.
                selector.select(dispatcher);
                turn.standBy();
                polled.handBack();
                for (CountDownLatch waiter = waiters.poll(); waiter != null; waiter = waiters.poll()) {
                    selector.selectNow(dispatcher);
                    waiter.countDown();
                }
            }
        } catch (IOException failure) {
            LOG.error("{} cannot watch its sockets any more", thread.getName(), failure);
        }
    }

    /** A handler that throws would throw again at once, so its socket is closed. */
    private void dispatch(SelectionKey key) {
        try {
            ((Runnable) key.attachment()).run();
        } catch (RuntimeException | OutOfMemoryError failure) {
            LOG.error("{} failed to serve {}, and closes it", thread.getName(), key.channel(), failure);
            try {
                key.channel().close();
            } catch (IOException ignored) {
                LOG.debug("Closing failed too", ignored);
            }
        }
    }
}
