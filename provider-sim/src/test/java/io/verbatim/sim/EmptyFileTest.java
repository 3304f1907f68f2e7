package io.verbatim.sim;

import static io.verbatim.CompletionStatus.SUCCESS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbatim.Access;
import io.verbatim.ConnectedPair;
import io.verbatim.Device;
import io.verbatim.MemoryRegion;
import io.verbatim.SendRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A program that serves files needs no special case for one of no bytes. */
class EmptyFileTest {
    @AutoClose
    private final Device device = Sim.open();

    @Test
    void allOfItCanBeWrittenAndRead(@TempDir Path folder) throws IOException, InterruptedException {
        Path file = Files.createFile(folder.resolve("empty"));
        ConnectedPair pair = ConnectedPair.open(device);
        MemoryRegion near = pair.client().domain().map(file, Access.LOCAL_WRITE);
        MemoryRegion far = pair.server().domain().map(file, Access.REMOTE_READ);

        assertThat(Sim.run(pair.client().queuePair(), new SendRequest().read(near, 0, 0, far.remote(), 0)))
                .isEqualTo(SUCCESS);
        assertThat(Sim.run(pair.client().queuePair(),
                new SendRequest().write(near, 0, 0, pair.server().memory().remote(), 0))).isEqualTo(SUCCESS);
        assertThatThrownBy(() -> new SendRequest().send(near, 0, 1)).hasMessageContaining("region of 0 bytes");
        assertThat(far.remote().size()).isZero();
        assertThat(file).isEmptyFile();
    }

    @Test
    void aPartMayBeEmptyEvenAtTheEnd(@TempDir Path folder) throws IOException {
        Path file = Files.write(folder.resolve("three"), new byte[3]);

        MemoryRegion part = device.allocateDomain().map(file, 3, 0);

        assertThat(part.segment().byteSize()).isZero();
        part.close();
        assertThat(part.segment().scope().isAlive()).isFalse();
    }

    @ParameterizedTest
    @EnabledOnOs(OS.LINUX)
    @ValueSource(strings = {"/dev/zero", "/proc/version"})
    void contentsWithNoSizeAreNotTakenForEmpty(Path file) {
        assertThatThrownBy(() -> device.allocateDomain().map(file)).hasMessageContaining("no ordinary file");
    }
}
