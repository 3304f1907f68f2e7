package io.verbatim.ibverbs;

import static io.verbatim.ibverbs.abi.Constants.EFD_CLOEXEC;
import static io.verbatim.ibverbs.abi.Constants.EFD_NONBLOCK;
import static io.verbatim.ibverbs.abi.Constants.F_GETFL;
import static io.verbatim.ibverbs.abi.Constants.F_SETFL;
import static io.verbatim.ibverbs.abi.Constants.O_NONBLOCK;
import static io.verbatim.ibverbs.abi.Constants.POLLIN;

import io.verbatim.ibverbs.abi.Call;
import io.verbatim.ibverbs.abi.DeviceStructs.PollFd;
import io.verbatim.spi.linux.Errno;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/** A device's one thread. It sleeps in {@code poll} on the device's descriptors, and reads their events. */
final class EventThread implements AutoCloseable {
    private static final int FOREVER = -1;

    /** A descriptor that carries events. */
    interface Source {
        /** Handles one event, and returns zero, or the negated errno of the read. */
        long readOne();
    }

    private record Watch(int descriptor, Source source) {
    }

    private final String action;
    private final Consumer<RuntimeException> onFailure;
    private final List<Watch> watches = new CopyOnWriteArrayList<>();
    private final Handle wakeup;
    private final Thread thread;
    private volatile boolean stopping;

    /** {@code onFailure} hears of a source that broke or threw; a broken one is dropped. */
    EventThread(String device, Consumer<RuntimeException> onFailure) {
        this.action = "wait for events of " + device;
        this.onFailure = onFailure;
        long descriptor = Call.EVENTFD.require(action, 0, EFD_CLOEXEC | EFD_NONBLOCK);
        wakeup = new Handle("the event thread of " + device, descriptor, Call.CLOSE::attempt, List.of());
        watches.add(new Watch((int) descriptor, this::clearWakeup));
        thread = Thread.ofPlatform().daemon().name("verbatim-ibverbs-" + device).unstarted(this::run);
    }

    void start() {
        thread.start();
    }

    /** Makes the descriptor non-blocking, and reads it from now on. It must stay open until this is closed. */
    void watch(int descriptor, Source source) {
        long flags = Call.FCNTL.require(action, descriptor, F_GETFL, 0);
        Call.FCNTL.require(action, descriptor, F_SETFL, flags | O_NONBLOCK);
        watches.add(new Watch(descriptor, source));
        wake();
    }

    /** Returns once no source is being read, nor will be. */
    @Override
    public synchronized void close() {
        if (stopping) {
            return;
        }
        stopping = true;
        wake();
        boolean interrupted = false;
        while (thread.isAlive()) {
            try {
                thread.join();
            } catch (InterruptedException _) {
                interrupted = true; // The descriptors must outlive the thread, so keep waiting.
            }
        }
        wakeup.close();
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void wake() {
        wakeup.require(action, Call.EVENTFD_WRITE, 1);
    }

    private long clearWakeup() {
        try (Arena arena = Arena.ofConfined()) {
            return Call.EVENTFD_READ.attempt(wakeup.address(), arena.allocate(Long.BYTES, Long.BYTES).address());
        }
    }

    private void run() {
        while (!stopping) {
            List<Watch> current = List.copyOf(watches);
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment[] entries = new MemorySegment[current.size()];
                MemorySegment array = PollFd.STRUCT.allocate(arena, entries.length);
                for (int i = 0; i < entries.length; i++) {
                    entries[i] = array.asSlice((long) i * PollFd.STRUCT.size());
                    PollFd.FD.set(entries[i], current.get(i).descriptor());
                    PollFd.EVENTS.set(entries[i], POLLIN);
                }
                long ready = Call.POLL.attempt(array.address(), entries.length, FOREVER);
                if (ready < 0 && ready != -Errno.EINTR) {
                    onFailure.accept(Errno.failure((int) -ready, action));
                    return;
                }
                // One event each a round, so that a busy source cannot starve the others or the stop.
                for (int i = 0; i < entries.length && ready > 0; i++) {
                    if (PollFd.REVENTS.get(entries[i]) != 0) {
                        read(current.get(i));
                    }
                }
            }
        }
    }

    private void read(Watch watch) {
        try {
            long result = watch.source().readOne();
            if (result < 0 && result != -Errno.EAGAIN && result != -Errno.EINTR) {
                watches.remove(watch);
                onFailure.accept(Errno.failure((int) -result, action));
            }
        } catch (RuntimeException e) {
            onFailure.accept(e);
        }
    }
}
