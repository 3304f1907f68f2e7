package io.verbatim.softnic.link.local;

import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.softnic.link.local.Registry.Claim;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.net.InetSocketAddress;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A device's standing among other processes. It holds a LID from the start, and opens its {@link Exchange} when another
 * process could first have business with it. If the folder fails, the device goes on within its JVM. Thread-safe.
 */
final class Doorway {
    private static final Logger LOG = LoggerFactory.getLogger(Doorway.class);

    private String folder;
    private @Nullable Registry registry;
    private @Nullable Claim lid;
    private volatile @Nullable Exchange exchange;
    private volatile @Nullable String obstacle;
    private volatile @Nullable RegionFiles regionFiles;
    private final long sharedBytes;
    private boolean warned;

    Doorway(String configuredFolder, long sharedBytes) {
        this.sharedBytes = sharedBytes;
        folder = configuredFolder;
        try {
            Path chosen = PrivateFolder.choose(configuredFolder);
            folder = chosen.toString();
            registry = Registry.open(chosen);
        } catch (IOException | InvalidPathException failure) {
            shut(failure);
        }
    }

    /** Returns false if a device of another process has it. */
    synchronized boolean claimLid(int wanted) {
        try {
            lid = registry == null ? null : registry.claimLid(wanted);
            if (lid != null && registry != null) {
                regionFiles = new RegionFiles(registry.memory(wanted), sharedBytes);
            }
            return lid != null || registry == null;
        } catch (IOException failure) {
            shut(failure);
            return true;
        }
    }

    /** Null if other processes are out of reach. */
    @Nullable
    Exchange open(LocalLink link) {
        Exchange running = exchange;
        return running != null ? running : start(link);
    }

    /** Null if the region must do with private memory. */
    @Nullable
    RegionFile allocate(long bytes, Arena arena) {
        RegionFiles files = regionFiles;
        return files == null ? null : files.create(bytes, arena);
    }

    /** Takes a peer's word that it has mapped a region. */
    void mapped(long serial, Session by) {
        RegionFiles files = regionFiles;
        RegionFile file = files == null ? null : files.find(serial);
        if (file != null) {
            file.mapped(by);
        }
    }

    /** Why other processes are out of reach, with the remedy; null if they are not. */
    @Nullable
    String obstacle() {
        return obstacle;
    }

    /** Tells other processes of a listener. Returns what undoes that, or null if the address is taken. */
    @Nullable
    Runnable publish(LocalLink link, InetSocketAddress address) {
        Exchange running = open(link);
        try {
            if (running != null) {
                Claim claim = running.registry.claimAddress(address, link.identity.lid());
                return claim == null ? null : claim::release;
            }
        } catch (IOException failure) {
            LOG.warn("Only this JVM can reach the listener on {}: {}", address, describe(failure));
        }
        return () -> {
        };
    }

    /** The way to the process that listens there, or null. */
    @Nullable
    Route routeToListener(LocalLink link, InetSocketAddress target) {
        Exchange running = open(link);
        try {
            int listener = running == null ? 0 : running.registry.findListener(target);
            return running == null || listener == 0 ? null : running.routeTo(listener);
        } catch (IOException failure) {
            throw new VerbsException(Reason.UNAVAILABLE,
                    "Cannot look for a listener in other processes: " + describe(failure), failure);
        }
    }

    Map<String, Long> counters() {
        Exchange running = exchange;
        Map<String, Long> counts = new LinkedHashMap<>();
        counts.put("sessions_opened", running == null ? 0 : running.sessionsOpened.sum());
        counts.put("sessions_broken", running == null ? 0 : running.sessionsBroken.sum());
        RegionFiles files = regionFiles;
        counts.put("regions_shared", files == null ? 0 : files.shared.sum());
        counts.put("regions_not_shared", files == null ? 0 : files.unshared.sum());
        counts.put("peer_regions_mapped", running == null ? 0 : running.regionsMapped.sum());
        counts.put("loans", running == null ? 0 : running.loans.sum());
        return counts;
    }

    void close() {
        Exchange running;
        Claim held;
        synchronized (this) {
            running = exchange;
            held = lid;
            lid = null;
        }
        if (running != null) {
            running.stop();
        }
        RegionFiles files = regionFiles;
        if (files != null) {
            files.close();
        }
        if (held != null) {
            held.release();
        }
    }

    private synchronized @Nullable Exchange start(LocalLink link) {
        if (exchange == null && registry != null && lid != null) {
            try {
                exchange = Exchange.start(link, registry, lid);
                obstacle = null;
            } catch (IOException | UnsupportedOperationException failure) {
                obstacle = describe(failure); // It may be short of descriptors, so the next need tries again.
            }
        }
        if (obstacle != null && !warned) {
            warned = true;
            LOG.warn("{} reaches only the devices of this JVM: {}", link.adapter, obstacle);
        }
        return exchange;
    }

    private void shut(Exception failure) {
        registry = null;
        obstacle = describe(failure);
    }

    private String describe(Exception failure) {
        String why = failure.getClass() == IOException.class ? failure.getMessage() : failure.toString();
        return "the folder " + folder + " cannot be used (" + why
                + "). Set verbatim.local-folder to a short path that only this user can write.";
    }
}
