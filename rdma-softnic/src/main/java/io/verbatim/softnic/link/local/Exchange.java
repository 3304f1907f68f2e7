package io.verbatim.softnic.link.local;

import io.verbatim.softnic.link.local.Registry.Claim;
import io.verbatim.uverbs.driver.NumberTable;
import java.io.Closeable;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A device's door to other processes: its listening socket, its sessions, and the one thread that opens, serves and
 * closes them. Files are mapped on that thread alone, since an interrupt of the caller's would close them.
 */
final class Exchange {
    private static final Logger LOG = LoggerFactory.getLogger(Exchange.class);
    private static final int BACKLOG = 1024;
    private static final long NAP_MILLIS = 1;
    private static final Duration LONGEST_STOP = Duration.ofSeconds(5);
    private static final Duration PAUSE_AFTER_FAILURE = Duration.ofMillis(100);

    final LocalLink link;
    final Registry registry;
    final Progress progress;
    final LongAdder sessionsOpened = new LongAdder();
    final LongAdder sessionsBroken = new LongAdder();
    final LongAdder regionsMapped = new LongAdder();
    final LongAdder loans = new LongAdder();
    private final Selector selector;
    private final ServerSocketChannel server;
    private final Thread thread;
    private final NumberTable<Route> routes = new NumberTable<>();
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    /** The thread's own. */
    private final Set<Session> sessions = new HashSet<>();
    private int lastSerial;
    private volatile boolean stopped;

    private Exchange(LocalLink link, Registry registry, Selector selector, ServerSocketChannel server) {
        this.link = link;
        this.registry = registry;
        this.selector = selector;
        this.server = server;
        progress = link.progress;
        thread = Thread.ofPlatform().name("verbatim-" + link.adapter + "-local").daemon()
                .inheritInheritableThreadLocals(false).unstarted(this::run);
    }

    static Exchange start(LocalLink link, Registry registry, Claim lid) throws IOException {
        Selector selector = Selector.open();
        ServerSocketChannel server = null;
        try {
            server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
            server.bind(UnixDomainSocketAddress.of(lid.file()), BACKLOG).configureBlocking(false);
            server.register(selector, SelectionKey.OP_ACCEPT);
            PrivateFolder.makePrivate(lid.file());
            Exchange exchange = new Exchange(link, registry, selector, server);
            exchange.thread.start();
            return exchange;
        } catch (IOException | RuntimeException failure) {
            closeQuietly(server);
            closeQuietly(selector);
            throw failure;
        }
    }

    /** The session that carries requests to a LID. A new one opens, or closes, a moment later. */
    Route routeTo(int lid) {
        Route known = routes.get(lid);
        return known != null ? known : newRoute(lid);
    }

    void closeSoon(Session session) {
        execute(() -> close(session));
    }

    void stop() {
        stopped = true;
        selector.wakeup();
        // The LID must not be freed while the thread can still make files in its name.
        boolean interrupted = false;
        long deadline = System.nanoTime() + LONGEST_STOP.toNanos();
        while (thread.isAlive() && deadline - System.nanoTime() > 0) {
            try {
                thread.join(Duration.ofNanos(deadline - System.nanoTime()));
            } catch (InterruptedException impatient) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    static void closeQuietly(@Nullable Closeable resource) {
        try {
            if (resource != null) {
                resource.close();
            }
        } catch (IOException failure) {
            LOG.debug("Cannot close {}", resource, failure);
        }
    }

    private synchronized Route newRoute(int lid) {
        Route known = routes.get(lid);
        if (known != null) {
            return known;
        }
        Route route = new Route(this, lid, ++lastSerial);
        routes.put(lid, route);
        execute(() -> dial(route));
        return route;
    }

    private void execute(Runnable task) {
        tasks.add(task);
        selector.wakeup();
    }

    private void run() {
        Consumer<SelectionKey> handler = this::serve;
        int ready = 0;
        while (!stopped) {
            try {
                for (Runnable task; (task = tasks.poll()) != null;) {
                    task.run();
                }
                Thread.interrupted(); // A stray interrupt would turn every later wait into a spin.
                Progress.Next next = progress.attend(ready > 0);
                if (next == Progress.Next.WORK || stopped) {
                    ready = selector.selectNow(handler);
                } else {
                    ready = selector.select(handler, next == Progress.Next.NAP ? NAP_MILLIS : 0);
                }
            } catch (IOException | RuntimeException | InternalError failure) {
                LOG.error("The local link of {} met a failure, and goes on", link.adapter, failure);
                LockSupport.parkNanos(PAUSE_AFTER_FAILURE.toNanos());
            }
        }
        closeQuietly(server);
        List.copyOf(sessions).forEach(this::close);
        closeQuietly(selector);
    }

    private void serve(SelectionKey key) {
        if (!(key.attachment() instanceof Session session)) {
            accept();
            return;
        }
        try {
            if (key.isConnectable() && session instanceof Route route) {
                finishDialling(route, key);
            } else if (!session.serve(key)) {
                progress.settle(session.peer());
                close(session);
                registry.sweep();
            }
        } catch (RuntimeException fault) {
            session.fail(fault);
        }
    }

    private void accept() {
        SocketChannel channel = null;
        try {
            channel = server.accept();
            if (channel != null) {
                Visitor visitor = new Visitor(this);
                SelectionKey key = channel.configureBlocking(false).register(selector, SelectionKey.OP_READ, visitor);
                sessions.add(visitor);
                sessionsOpened.increment();
                visitor.socket.attach(key, null);
            }
        } catch (IOException failure) {
            closeQuietly(channel);
            LOG.warn("{} cannot accept another process: {}. Check ulimit -n.", link.adapter, failure.getMessage());
            LockSupport.parkNanos(PAUSE_AFTER_FAILURE.toNanos());
        }
    }

    private void dial(Route route) {
        sessions.add(route);
        SelectionKey key;
        SocketChannel channel = null;
        try {
            channel = SocketChannel.open(StandardProtocolFamily.UNIX);
            key = channel.configureBlocking(false).register(selector, SelectionKey.OP_CONNECT, route);
        } catch (IOException failure) {
            closeQuietly(channel);
            route.fail(failure);
            return;
        }
        try {
            if (channel.connect(UnixDomainSocketAddress.of(registry.socket(route.lid)))) {
                finishDialling(route, key);
            }
        } catch (IOException nobodyThere) {
            closeQuietly(channel);
            close(route);
        }
    }

    private void finishDialling(Route route, SelectionKey key) {
        try {
            if (((SocketChannel) key.channel()).finishConnect()) {
                route.connected(key);
                sessionsOpened.increment();
            }
        } catch (IOException failure) {
            closeQuietly(key.channel());
            route.fail(failure);
        }
    }

    private void close(Session session) {
        if (!sessions.remove(session)) {
            return;
        }
        if (session instanceof Route route) {
            routes.remove(route.lid);
        }
        progress.remove(session);
        Throwable fault = session.fault();
        if (fault != null) {
            sessionsBroken.increment();
            LOG.warn("{} gave up a session with another process: {}", link.adapter, Calls.explain(fault));
            LOG.debug("It was given up here", fault);
        }
        session.close();
    }
}
