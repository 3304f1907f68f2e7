package io.verbatim.sim;

import static io.verbatim.Access.LOCAL_WRITE;
import static io.verbatim.Access.REMOTE_ATOMIC;
import static io.verbatim.Access.REMOTE_READ;
import static io.verbatim.Access.REMOTE_WRITE;
import static io.verbatim.CompletionStatus.LOC_PROT_ERR;
import static io.verbatim.CompletionStatus.REM_ACCESS_ERR;
import static io.verbatim.CompletionStatus.REM_OP_ERR;
import static io.verbatim.CompletionStatus.SUCCESS;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbatim.Access;
import io.verbatim.Completion;
import io.verbatim.CompletionStatus;
import io.verbatim.ConnectedPair;
import io.verbatim.Device;
import io.verbatim.MemoryRegion;
import io.verbatim.ProtectionDomain;
import io.verbatim.ReceiveRequest;
import io.verbatim.RemoteMemory;
import io.verbatim.SendRequest;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Memory that goes away while it is registered fails the requests that touch it, on the side that owned it. */
class VanishingMemoryTest {
    private static final Access[] ALL = {LOCAL_WRITE, REMOTE_WRITE, REMOTE_READ, REMOTE_ATOMIC};
    private static final int KEPT = 64 * 1024;

    @TempDir
    private Path directory;
    private final Device device = Sim.open();
    private ConnectedPair pair;

    @BeforeEach
    void connect() throws InterruptedException {
        pair = ConnectedPair.open(device);
    }

    @AfterEach
    void close() {
        device.close();
    }

    @ParameterizedTest
    @CsvSource({"arena,write", "arena,read", "arena,atomic", "file,write", "file,read", "file,atomic"})
    void theRequestersOwnMemory(String kind, String operation) throws Exception {
        MemoryRegion gone = vanished(kind, pair.client().domain());

        assertThat(run(operation, gone, KEPT, pair.server().memory().remote(), 0)).isEqualTo(LOC_PROT_ERR);
        assertThat(pair.server().memory().segment().get(JAVA_LONG, 0)).isZero();
    }

    @ParameterizedTest
    @CsvSource({"arena,write", "arena,read", "arena,atomic", "file,write", "file,read", "file,atomic"})
    void theTarget(String kind, String operation) throws Exception {
        MemoryRegion gone = vanished(kind, pair.server().domain());

        assertThat(run(operation, pair.client().memory(), 0, gone.remote(), KEPT)).isEqualTo(REM_ACCESS_ERR);
    }

    @ParameterizedTest
    @ValueSource(strings = {"arena", "file"})
    void aReceive(String kind) throws Exception {
        MemoryRegion gone = vanished(kind, pair.server().domain());
        pair.server().queuePair().postReceive(new ReceiveRequest().receive(gone, KEPT, 8));

        assertThat(Sim.run(pair.client().queuePair(), new SendRequest().send(pair.client().memory(), 0, 8)))
                .isEqualTo(REM_OP_ERR);
        assertThat(Sim.nextStatus(pair.server().completions())).isEqualTo(LOC_PROT_ERR);
    }

    @Test
    void inlineDataInATruncatedFile() throws Exception {
        pair = ConnectedPair.open(device, spec -> spec.withInline(8));
        MemoryRegion gone = vanished("file", pair.client().domain());
        SendRequest write = new SendRequest().write(gone, KEPT, 8, pair.server().memory().remote(), 0).inline();

        assertThatThrownBy(() -> pair.client().queuePair().postSend(write)).hasMessageContaining("cut short");
    }

    /** The JVM reports a truncated file differently from compiled code, and a compiler may drop a probing load. */
    @Test
    void whatIsLeftOfAFileStillWorksAndTheRestFailsOnceCompiled() throws Exception {
        RemoteMemory file = vanished("file", pair.server().domain()).remote();
        SendRequest read = new SendRequest().read(pair.client().memory(), 0, 8, file, KEPT - 8).signaled();
        for (int i = 0; i < 50_000; i++) {
            pair.client().queuePair().postSend(read);
            pair.client().completions().poll(Completion::requireSuccess);
        }
        assertThat(run("atomic", pair.client().memory(), 0, file, KEPT - 8)).isEqualTo(SUCCESS);
        assertThat(run("write", pair.client().memory(), 0, file, KEPT - 4)).isEqualTo(REM_ACCESS_ERR);
    }

    @Test
    void anArenaClosedUnderTrafficFailsOneRequest() throws Exception {
        Arena arena = Arena.ofShared();
        RemoteMemory target = pair.server().domain().registerUnsafe(arena.allocate(KEPT, 8), ALL).remote();
        SendRequest write = new SendRequest().write(pair.client().memory(), 0, KEPT, target, 0);
        assertThat(Sim.run(pair.client().queuePair(), write)).isEqualTo(SUCCESS);
        Thread closer = Thread.ofPlatform().start(arena::close);

        CompletionStatus status;
        do {
            status = Sim.run(pair.client().queuePair(), write);
        } while (status == SUCCESS);

        closer.join();
        assertThat(status).isEqualTo(REM_ACCESS_ERR);
    }

    /** A region of twice {@link #KEPT} bytes, of which at least the second half is gone. */
    private MemoryRegion vanished(String kind, ProtectionDomain domain) throws IOException {
        if (kind.equals("arena")) {
            try (Arena arena = Arena.ofShared()) {
                return domain.registerUnsafe(arena.allocate(2 * KEPT, 8), ALL);
            }
        }
        Path file = Files.write(directory.resolve("data"), new byte[2 * KEPT]);
        MemoryRegion region = domain.map(file, ALL);
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
            channel.truncate(KEPT);
        }
        return region;
    }

    private CompletionStatus run(String operation, MemoryRegion local, long offset, RemoteMemory remote,
            long remoteOffset) throws InterruptedException {
        SendRequest request = new SendRequest();
        return Sim.run(pair.client().queuePair(), switch (operation) {
            case "write" -> request.write(local, offset, 8, remote, remoteOffset);
            case "read" -> request.read(local, offset, 8, remote, remoteOffset);
            default -> request.fetchAndAdd(1).result(local, offset).remote(remote, remoteOffset);
        });
    }
}
