package io.verbatim.uverbs.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbatim.spi.linux.Errno;
import io.verbatim.uverbs.linux.DeviceAbi.PollRecord;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A device's one thread: sleeps in {@code poll} on its event files, and has each read when it is ready. */
final class EventLoop implements AutoCloseable {
    /** Reads what a non-blocking file has. */
    interface Reader {
        /** Returns false if the file will never have more */
        boolean readAll();
    }

    private record Source(int descriptor, Reader reader) {
    }

    private static final Logger LOG = LoggerFactory.getLogger(EventLoop.class);

    private final List<Source> sources = new CopyOnWriteArrayList<>();
    private final int wakeups;
    private final Thread thread;
    private volatile boolean closing;

    EventLoop(String device) {
        wakeups = Libc.eventfd();
        if (wakeups < 0) {
            throw Errno.failure(-wakeups, "watch the events of " + device);
        }
        watch(wakeups, this::clearWakeups);
        thread = Thread.ofPlatform().name("verbatim-events-" + device).daemon().inheritInheritableThreadLocals(false)
                .unstarted(this::run);
    }

    void start() {
        thread.start();
    }

    /** The caller closes the file, after this loop. */
    void watch(int descriptor, Reader reader) {
        sources.add(new Source(descriptor, reader));
        wake();
    }

    /** Returns when no reader runs any more, which is soon, since none waits for another thread. */
    @Override
    public void close() {
        closing = true;
        wake();
        boolean interrupted = false;
        while (thread.isAlive()) {
            try {
                thread.join();
            } catch (InterruptedException _) {
                interrupted = true;
            }
        }
        Libc.close(wakeups);
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private void run() {
        while (!closing) {
            try (Arena arena = Arena.ofConfined()) {
                pollOnce(List.copyOf(sources), arena);
            }
        }
    }

    private void pollOnce(List<Source> watched, Arena arena) {
        long size = PollRecord.STRUCT.size();
        MemorySegment records = arena.allocate(size * watched.size(), Long.BYTES);
        for (int i = 0; i < watched.size(); i++) {
            PollRecord.FD.set(records.asSlice(i * size), watched.get(i).descriptor);
            PollRecord.EVENTS.set(records.asSlice(i * size), Libc.POLLIN);
        }
        // It fails only when the kernel is short of memory; the records then stay clear and the loop tries again.
        Libc.poll(records, watched.size());
        for (int i = 0; i < watched.size(); i++) {
            if (PollRecord.REVENTS.get(records.asSlice(i * size)) != 0) {
                read(watched.get(i));
            }
        }
    }

    private void read(Source source) {
        try {
            if (!source.reader.readAll()) {
                sources.remove(source);
            }
        } catch (RuntimeException failure) {
            LOG.error("{} could not handle an event", thread.getName(), failure);
        }
    }

    private void wake() {
        try (Arena arena = Arena.ofConfined()) {
            Libc.write(Libc.callState(arena), wakeups, arena.allocateFrom(JAVA_LONG, 1));
        }
    }

    private boolean clearWakeups() {
        try (Arena arena = Arena.ofConfined()) {
            Libc.read(Libc.callState(arena), wakeups, arena.allocate(JAVA_LONG));
        }
        return true;
    }
}
