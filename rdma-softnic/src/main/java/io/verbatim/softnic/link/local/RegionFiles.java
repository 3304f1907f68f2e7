package io.verbatim.softnic.link.local;

import java.io.File;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes a device's {@link RegionFile}s, for as long as that is harmless to the process and the folder. Thread-safe. */
final class RegionFiles {
    /** A JVM that runs out of mappings crashes, and Linux allows 65,530 by default. */
    static final int MOST_MAPPINGS = 8192;

    private static final Logger LOG = LoggerFactory.getLogger(RegionFiles.class);
    /** Half of the file system stays free for sessions and for other programs, or this much if that is less. */
    private static final long LARGEST_RESERVE = 1L << 30;
    private static final Semaphore MAPPINGS = new Semaphore(MOST_MAPPINGS);

    final LongAdder shared = new LongAdder();
    final LongAdder unshared = new LongAdder();
    private final Path folder;
    private final Map<Long, RegionFile> bySerial = new ConcurrentHashMap<>();
    /** Starts at random, so that no peer takes the file of a later device with this LID for one of this device's. */
    private long lastSerial = ThreadLocalRandom.current().nextLong();
    private long bytesLeft;
    /** Set while the folder is there. A program that exits with its device open would leave its memory in it. */
    private @Nullable Thread atExit;
    private boolean closed;

    RegionFiles(Path folder, long mostBytes) {
        this.folder = folder;
        bytesLeft = mostBytes;
    }

    static Path file(Path folder, long serial) {
        return folder.resolve(Long.toHexString(serial));
    }

    /** Null if the region must do with private memory. */
    @Nullable
    RegionFile create(long bytes, Arena arena) {
        long serial;
        synchronized (this) {
            if (closed || bytes > bytesLeft || !fits(bytes) || !MAPPINGS.tryAcquire()) {
                unshared.increment();
                return null;
            }
            bytesLeft -= bytes;
            serial = ++lastSerial;
        }
        boolean interrupted = Thread.interrupted(); // It would close the channel.
        try {
            prepare();
            RegionFile file = new RegionFile(this, serial,
                    MappedFiles.create(file(folder, serial), RegionFile.fileBytes(bytes), arena), bytes);
            bySerial.put(serial, file);
            shared.increment();
            return file;
        } catch (IOException | IllegalStateException failure) { // The second, if the JVM is exiting.
            LOG.debug("Cannot share {} bytes in {}", bytes, folder, failure);
            release(serial, bytes);
            unshared.increment();
            return null;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Null if its region has been closed. */
    @Nullable
    RegionFile find(long serial) {
        return bySerial.get(serial);
    }

    void release(long serial, long bytes) {
        bySerial.remove(serial);
        Registry.delete(file(folder, serial));
        MAPPINGS.release();
        synchronized (this) {
            bytesLeft += bytes;
        }
    }

    synchronized void close() {
        closed = true;
        if (atExit != null) {
            Registry.delete(folder);
            try {
                Runtime.getRuntime().removeShutdownHook(atExit);
            } catch (IllegalStateException exiting) {
                LOG.trace("The JVM is exiting", exiting);
            }
            atExit = null;
        }
    }

    private boolean fits(long bytes) {
        File parent = folder.toFile().getParentFile();
        return bytes <= parent.getUsableSpace() - Math.min(parent.getTotalSpace() / 2, LARGEST_RESERVE);
    }

    private synchronized void prepare() throws IOException {
        if (atExit == null && !closed) {
            Thread hook = Thread.ofPlatform().inheritInheritableThreadLocals(false).unstarted(this::close);
            Runtime.getRuntime().addShutdownHook(hook);
            atExit = hook;
            PrivateFolder.prepare(folder);
        }
    }
}
