package io.verbatim.softnic.link.local;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.nio.file.attribute.UserPrincipal;
import java.nio.file.attribute.UserPrincipalNotFoundException;
import java.util.Set;

/** Chooses the folder in which a user's processes meet, and sees that nobody else can get into it. */
final class PrivateFolder {
    private static final boolean POSIX = FileSystems.getDefault().supportedFileAttributeViews().contains("posix");
    private static final Set<PosixFilePermission> FOLDER_MODE = PosixFilePermissions.fromString("rwx------");
    private static final Set<PosixFilePermission> FILE_MODE = PosixFilePermissions.fromString("rw-------");
    /** Where there is one, its pages are never written to a disk. */
    private static final Path MEMORY_FILE_SYSTEM = Path.of("/dev/shm");

    private PrivateFolder() {
    }

    static Path choose(String configured) {
        if (!configured.isEmpty()) {
            return Path.of(configured).toAbsolutePath().normalize();
        }
        Path parent = POSIX && Files.isWritable(MEMORY_FILE_SYSTEM)
                ? MEMORY_FILE_SYSTEM
                : Path.of(System.getProperty("java.io.tmpdir"));
        return parent.resolve("verbatim-".concat(user().replace('/', '_').replace('\\', '_'))).toAbsolutePath();
    }

    /** Makes the folder, or checks the one that is there. */
    static void prepare(Path folder) throws IOException {
        try {
            Files.createDirectory(folder, mode(FOLDER_MODE));
        } catch (FileAlreadyExistsException existing) {
            if (!Files.isDirectory(folder, NOFOLLOW_LINKS)) {
                throw new IOException("it is a file or a symbolic link", existing);
            }
            if (POSIX) {
                requirePrivate(Files.readAttributes(folder, PosixFileAttributes.class, NOFOLLOW_LINKS));
            }
        }
    }

    static FileAttribute<?>[] privateFile() {
        return mode(FILE_MODE);
    }

    static void makePrivate(Path file) throws IOException {
        if (POSIX) {
            Files.setPosixFilePermissions(file, FILE_MODE);
        }
    }

    private static void requirePrivate(PosixFileAttributes folder) throws IOException {
        if (!FOLDER_MODE.containsAll(folder.permissions())) {
            throw new IOException("others have access to it (" + PosixFilePermissions.toString(folder.permissions())
                    + "), and its mode must be 700");
        }
        UserPrincipal self;
        try {
            self = FileSystems.getDefault().getUserPrincipalLookupService().lookupPrincipalByName(user());
        } catch (UserPrincipalNotFoundException nameless) {
            return; // Not root, then, so the mode keeps this process out of another user's folder.
        }
        if (!folder.owner().equals(self)) {
            throw new IOException("it belongs to " + folder.owner().getName());
        }
    }

    private static String user() {
        return System.getProperty("user.name");
    }

    private static FileAttribute<?>[] mode(Set<PosixFilePermission> permissions) {
        return POSIX
                ? new FileAttribute<?>[]{PosixFilePermissions.asFileAttribute(permissions)}
                : new FileAttribute<?>[0];
    }
}
