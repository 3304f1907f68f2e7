package io.verbatim.architecture;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each package of main code says its job. A class file keeps no comment, so this reads the sources. */
class PackageInfoTest {
    private static final Pattern JAVADOC = Pattern.compile("/\\*\\*[\\s*]*[^\\s*/]");

    @Test
    void eachPackageSaysItsJob() throws IOException {
        assertThat(silentPackages(Path.of(".."))).isEmpty();
    }

    @Test
    void aMissingOrEmptyPackageInfoIsFound(@TempDir Path project) throws IOException {
        Path sources = project.resolve("module/src/main/java");
        Path missing = Files.createDirectories(sources.resolve("missing"));
        Path empty = Files.createDirectories(sources.resolve("empty"));
        Files.createFile(missing.resolve("Type.java"));
        Files.writeString(empty.resolve("package-info.java"), "/** */ package empty;");

        assertThat(silentPackages(project)).containsExactly(empty, missing);
    }

    private static Set<Path> silentPackages(Path project) throws IOException {
        Set<Path> silent = new TreeSet<>();
        Files.walkFileTree(project, new SimpleFileVisitor<>() {
            // Other modules write to their target folders meanwhile.
            @Override
            public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes) {
                return folder.endsWith("target") || folder.endsWith(".git")
                        ? FileVisitResult.SKIP_SUBTREE
                        : FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) throws IOException {
                Path info = file.resolveSibling("package-info.java");
                if (file.toString().replace('\\', '/').matches(".*/src/main/java/.+/.+\\.java")
                        && !(Files.exists(info) && JAVADOC.matcher(Files.readString(info)).find())) {
                    silent.add(file.getParent());
                }
                return FileVisitResult.CONTINUE;
            }
        });
        return silent;
    }
}
