package io.verbatim.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.jar.JarFile;

/** Checks an entry of {@code --provider-path}, since a class loader silently skips what it cannot read. */
final class ProviderPath {
    private ProviderPath() {
    }

    static Path check(String entry) {
        if (entry.isEmpty()) {
            throw new CommandFailure("--provider-path has an empty entry. Name a jar or a folder.");
        }
        Path path = Path.of(entry);
        if (Files.isDirectory(path)) {
            return path;
        }
        try (JarFile _ = new JarFile(path.toFile())) {
            return path;
        } catch (IOException failure) {
            throw new CommandFailure("--provider-path " + entry
                    + (Files.exists(path) ? " cannot be read as a jar." : " does not exist."));
        }
    }
}
