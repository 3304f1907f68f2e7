package io.verbatim.softnic.link.local;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RegionFilesTest {
    private final Path folder;
    @AutoClose
    private final Arena arena = Arena.ofShared();
    @AutoClose
    private final RegionFiles files;

    RegionFilesTest(@TempDir Path temporary) {
        folder = temporary.resolve("1.memory");
        files = new RegionFiles(folder, Long.MAX_VALUE);
    }

    @Test
    void aRegionThatWouldFillTheFileSystemIsNotShared() {
        assertThat(files.create(folder.toFile().getParentFile().getTotalSpace(), arena)).isNull();
        assertThat(folder).doesNotExist();
    }

    @Test
    void aFolderThatFailsCostsOnlyTheSharing() throws IOException {
        Files.createFile(folder);
        assertThat(files.create(1, arena)).isNull();
        assertThat(files.unshared.sum()).isOne();
    }

    @Test
    void anInterruptedThreadGetsItsFileAndKeepsItsInterrupt() {
        Thread.currentThread().interrupt();
        RegionFile file = files.create(100, arena);
        assertThat(Thread.interrupted()).isTrue();

        assertThat(Objects.requireNonNull(file).segment().toArray(JAVA_BYTE)).hasSize(100).containsOnly(0);
        file.withdraw();
        assertThat(folder).isEmptyDirectory();
    }
}
