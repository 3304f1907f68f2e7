package io.verbatim.softnic.link.local;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Who has which LID and which listening address, among the processes that share a folder. Each is a lock on a range of
 * one empty file, so the system frees it however its holder ends. Every other file's name starts with its owner's LID,
 * and is rubbish once that LID is free. Thread-safe.
 */
final class Registry {
    private static final Logger LOG = LoggerFactory.getLogger(Registry.class);
    private static final String CLAIMS = "claims";
    private static final String ANY_HOST = "any";
    private static final Pattern NAME = Pattern
            .compile("([1-9]\\d{0,4})\\.(?:socket|memory|rings\\.\\d+|listens\\.(\\d{1,5})\\.(\\w+))");
    /** A port's range has a byte for each host. The range of port 0 holds the LIDs. */
    private static final long BYTES_PER_PORT = 1L << Integer.SIZE;
    /** They stay open: closing any descriptor of a file would drop all of this process's locks on it. */
    private static final Map<Path, Registry> OPEN = new HashMap<>();

    final Path folder;
    private final FileChannel claims;
    private final @Nullable Object claimsKey;

    /** A LID or an address that this process holds, and the file that tells others of it. */
    record Claim(FileLock lock, Path file) {
        void release() {
            delete(file);
            unlock(lock);
        }
    }

    /** A file of the folder. The port is 0 unless it stands for a listener. */
    private record Listed(Path file, int lid, int port, String host) {
    }

    private Registry(Path folder) throws IOException {
        this.folder = folder;
        claims = FileChannel.open(folder.resolve(CLAIMS), Set.of(CREATE, WRITE), PrivateFolder.privateFile());
        claimsKey = currentKey();
    }

    static synchronized Registry open(Path folder) throws IOException {
        PrivateFolder.prepare(folder);
        Path real = folder.toRealPath();
        Registry registry = OPEN.get(real);
        if (registry == null || !Files.exists(real.resolve(CLAIMS))
                || !Objects.equals(registry.claimsKey, registry.currentKey())) {
            registry = new Registry(real);
            OPEN.put(real, registry);
        }
        return registry;
    }

    Path socket(int lid) {
        return folder.resolve(lid + ".socket");
    }

    /** The folder of a device's regions. They lie apart, since each connection lists the files here. */
    Path memory(int lid) {
        return folder.resolve(lid + ".memory");
    }

    Path rings(int lid, int serial) {
        return folder.resolve(lid + ".rings." + Integer.toUnsignedString(serial));
    }

    /** Returns null if another device has it. */
    @Nullable
    Claim claimLid(int lid) throws IOException {
        FileLock lock = tryLock(lid, 1);
        if (lock == null) {
            return null;
        }
        sweep(lid);
        return new Claim(lock, socket(lid));
    }

    /** Returns null if another listener has the address, or one that overlaps it. */
    @Nullable
    Claim claimAddress(InetSocketAddress address, int lid) throws IOException {
        String host = nameOf(address.getAddress());
        boolean any = host.equals(ANY_HOST);
        FileLock lock = tryLock(address.getPort() * BYTES_PER_PORT + (any ? 0 : slotOf(address.getAddress())),
                any ? BYTES_PER_PORT : 1);
        if (lock == null) {
            return null;
        }
        try {
            for (Listed dead : listeners(address.getPort(), host)) {
                delete(dead.file);
            }
            Path file = folder.resolve(lid + ".listens." + address.getPort() + "." + host);
            return new Claim(lock, Files.createFile(file, PrivateFolder.privateFile()));
        } catch (IOException failure) {
            unlock(lock);
            throw failure;
        }
    }

    /** The LID of the device that listens there, or did until it died; else 0. */
    int findListener(InetSocketAddress target) throws IOException {
        List<Listed> found = listeners(target.getPort(), nameOf(target.getAddress()));
        return found.isEmpty() ? 0 : found.getFirst().lid;
    }

    /** Removes what dead devices have left. */
    void sweep() {
        sweep(0);
    }

    /** Removes a file, or a folder of files. */
    static void delete(Path file) {
        try {
            if (Files.isDirectory(file, NOFOLLOW_LINKS)) {
                try (DirectoryStream<Path> inside = Files.newDirectoryStream(file)) {
                    for (Path each : inside) {
                        Files.deleteIfExists(each);
                    }
                }
            }
            Files.deleteIfExists(file);
        } catch (IOException | DirectoryIteratorException failure) {
            LOG.debug("Cannot remove {}; a later sweep will", file, failure);
        }
    }

    private void sweep(int justClaimed) {
        try {
            for (Listed listed : list()) {
                FileLock free = tryLock(listed.lid, 1);
                if (free != null) {
                    new Claim(free, listed.file).release();
                } else if (listed.lid == justClaimed) {
                    delete(listed.file);
                }
            }
        } catch (IOException failure) {
            LOG.debug("Cannot sweep {}", folder, failure);
        }
    }

    private List<Listed> listeners(int port, String host) throws IOException {
        List<Listed> found = new ArrayList<>();
        for (Listed each : list()) {
            if (each.port == port && (each.host.equals(host) || each.host.equals(ANY_HOST) || host.equals(ANY_HOST))) {
                found.add(each);
            }
        }
        return found;
    }

    private List<Listed> list() throws IOException {
        List<Listed> all = new ArrayList<>();
        try (DirectoryStream<Path> files = Files.newDirectoryStream(folder)) {
            for (Path file : files) {
                Matcher name = NAME.matcher(String.valueOf(file.getFileName()));
                if (name.matches()) {
                    boolean listens = name.group(2) != null;
                    all.add(new Listed(file, Integer.parseInt(name.group(1)),
                            listens ? Integer.parseInt(name.group(2)) : 0, listens ? name.group(3) : ""));
                }
            }
        } catch (DirectoryIteratorException failure) {
            throw new IOException(failure);
        }
        return all;
    }

    private @Nullable FileLock tryLock(long position, long bytes) throws IOException {
        try {
            return claims.tryLock(position, bytes, false);
        } catch (OverlappingFileLockException heldInThisJvm) {
            return null;
        }
    }

    private static void unlock(FileLock lock) {
        try {
            lock.release();
        } catch (IOException failure) {
            LOG.debug("Cannot release {}; the end of the process will", lock, failure);
        }
    }

    private @Nullable Object currentKey() throws IOException {
        return Files.readAttributes(folder.resolve(CLAIMS), BasicFileAttributes.class).fileKey();
    }

    private static String nameOf(InetAddress host) {
        return host.isAnyLocalAddress() ? ANY_HOST : HexFormat.of().formatHex(host.getAddress());
    }

    private static long slotOf(InetAddress host) {
        int folded = 0;
        for (ByteBuffer words = ByteBuffer.wrap(host.getAddress()); words.hasRemaining();) {
            folded ^= words.getInt();
        }
        return Integer.toUnsignedLong(folded);
    }
}
