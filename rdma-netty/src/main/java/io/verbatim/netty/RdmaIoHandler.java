package io.verbatim.netty;

import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerContext;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.IoOps;
import io.netty.channel.IoRegistration;
import io.netty.util.concurrent.ThreadAwareExecutor;
import io.verbatim.Poller;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Drives {@link RdmaSocketChannel}s and {@link RdmaServerSocketChannel}s, and no other kind, in one event loop.
 * {@snippet :
 * EventLoopGroup group = new MultiThreadIoEventLoopGroup(RdmaIoHandler.newFactory());
 * }
 * Only Netty calls the methods of an instance. If the device cannot be opened, making the group fails, with a
 * {@link io.verbatim.VerbsException} as the cause. A group that shuts down closes its channels, and terminates when
 * their peers have hung up or their {@code SO_LINGER} has passed.
 */
public final class RdmaIoHandler implements IoHandler {
    private static final Logger LOG = LoggerFactory.getLogger(RdmaIoHandler.class);

    final SharedDevice shared;
    final Poller poller = Poller.open();
    final Agenda agenda = new Agenda();
    private final ThreadAwareExecutor executor;
    private final long spinNanos;
    private final SpinPause pause = new SpinPause();
    private final Set<Registration> registrations = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean wakeupWanted = new AtomicBoolean();
    private volatile boolean sleeping;
    private boolean recentTraffic;
    private boolean destroyed;

    private RdmaIoHandler(ThreadAwareExecutor executor, SharedDevice shared, RdmaIoOptions options) {
        this.executor = executor;
        this.shared = shared;
        spinNanos = options.spin.toNanos();
    }

    /** A factory with the default options, for the device that {@link io.verbatim.Rdma#open()} chooses. */
    public static IoHandlerFactory newFactory() {
        return newFactory(RdmaIoOptions.defaults());
    }

    /** All the loops of one factory share a device and a memory limit, also if they are in several groups. */
    public static IoHandlerFactory newFactory(RdmaIoOptions options) {
        return new Factory(options);
    }

    @Override
    public int run(IoHandlerContext context) {
        try {
            poller.poll();
            if (!agenda.hasWoken() && context.canBlock()) {
                awaitWork(context);
            }
        } catch (RuntimeException failure) {
            // The poller loses no other event, but Netty would end the loop.
            LOG.warn("Unexpected failure in polling", failure);
        }
        // The loop runs its tasks next, which is all that a wake-up until now has asked for.
        if (wakeupWanted.get()) {
            wakeupWanted.set(false);
        }
        boolean report = context.shouldReportActiveIoTime();
        long start = report ? System.nanoTime() : 0;
        int served = agenda.serve();
        recentTraffic |= served > 0;
        if (report) {
            context.reportActiveIoTime(System.nanoTime() - start);
        }
        return served;
    }

    @Override
    public void wakeup() {
        if (!executor.isExecutorThread(Thread.currentThread()) && !wakeupWanted.getAndSet(true) && sleeping) {
            poller.wakeup();
        }
    }

    @Override
    public IoRegistration register(IoHandle handle) {
        if (!(handle instanceof AbstractRdmaChannel.Handle own)) {
            throw new IllegalArgumentException("An RDMA event loop cannot serve a " + handle.getClass().getName());
        }
        Registration registration = new Registration(own);
        registrations.add(registration);
        own.loop = this;
        return registration;
    }

    @Override
    public boolean isCompatible(Class<? extends IoHandle> handleType) {
        return AbstractRdmaChannel.Handle.class.isAssignableFrom(handleType);
    }

    @Override
    public void prepareToDestroy() {
        List.copyOf(registrations).forEach(registration -> registration.handle.close());
    }

    @Override
    public void destroy() {
        if (destroyed) {
            return;
        }
        destroyed = true;
        try {
            prepareToDestroy();
            // What has a deadline now is a closed channel's connection, whose peer may still lack bytes.
            while (agenda.hasDeadlines()) {
                sleep(agenda.hasWoken() ? 0 : agenda.nanosToDeadline(System.nanoTime()));
                agenda.serve();
            }
        } finally {
            poller.close();
            shared.release();
        }
    }

    void noteTraffic() {
        recentTraffic = true;
    }

    private void awaitWork(IoHandlerContext context) {
        long start = System.nanoTime();
        long longest = Math.min(context.delayNanos(start), agenda.nanosToDeadline(start));
        long waited = 0;
        if (recentTraffic) {
            for (long spin = Math.min(spinNanos, longest); waited < spin; waited = System.nanoTime() - start) {
                if (poller.poll() > 0 || wakeupWanted.get()) {
                    return;
                }
                pause.once(start + waited, waited);
            }
            recentTraffic = false;
        }
        sleeping = true;
        if (!wakeupWanted.get()) {
            sleep(longest - waited);
        }
        sleeping = false;
    }

    private void sleep(long nanos) {
        try {
            poller.await(Duration.ofNanos(Math.max(0, nanos)));
        } catch (InterruptedException cleared) {
            // As in Netty's own loops: with the flag left set, this one could never sleep again.
        }
    }

    private final class Registration implements IoRegistration {
        final AbstractRdmaChannel.Handle handle;

        Registration(AbstractRdmaChannel.Handle handle) {
            this.handle = handle;
        }

        @Override
        @SuppressWarnings({"TypeParameterUnusedInFormals", "NullAway"}) // Netty's signature, which allows null.
        public <T> T attachment() {
            return null;
        }

        @Override
        public long submit(IoOps ops) {
            throw new UnsupportedOperationException("RDMA channels post their requests themselves.");
        }

        @Override
        public boolean isValid() {
            return registrations.contains(this);
        }

        @Override
        public boolean cancel() {
            return registrations.remove(this);
        }
    }

    private static final class Factory implements IoHandlerFactory {
        private final RdmaIoOptions options;
        private @Nullable SharedDevice shared;

        Factory(RdmaIoOptions options) {
            this.options = options;
        }

        @Override
        public synchronized IoHandler newHandler(ThreadAwareExecutor executor) {
            if (shared == null || !shared.retain()) {
                shared = new SharedDevice(options);
            }
            return new RdmaIoHandler(executor, shared, options);
        }

        @Override
        public boolean isChangingThreadSupported() {
            return true;
        }
    }
}
