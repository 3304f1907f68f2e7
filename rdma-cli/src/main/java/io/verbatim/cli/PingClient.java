package io.verbatim.cli;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.verbatim.Access;
import io.verbatim.MemoryRegion;
import java.nio.charset.StandardCharsets;

/** The connecting side of rping's protocol. */
final class PingClient {
    private static final int LETTERS = 26;

    private final PingLink link;
    private final MemoryRegion source;
    private final MemoryRegion echo;

    PingClient(PingLink link, int bytes) {
        this.link = link;
        source = link.domain().allocate(bytes, Access.REMOTE_READ);
        echo = link.domain().allocate(bytes, Access.LOCAL_WRITE, Access.REMOTE_WRITE);
    }

    /** Has the server echo a text, and throws unless it comes back unchanged. */
    void ping(long sequence) throws InterruptedException {
        writeText(sequence);
        echo.segment().fill((byte) -1);
        link.send(source.remote());
        link.receive();
        link.send(echo.remote());
        link.receive();
        long first = source.segment().mismatch(echo.segment());
        if (first >= 0) {
            throw new CommandFailure("Ping " + sequence + " came back changed from byte " + first + " on.");
        }
    }

    /** The server echoes up to the first zero byte, so only the last one is zero. */
    private void writeText(long sequence) {
        byte[] label = ("rdma-ping-" + sequence + ": ").getBytes(StandardCharsets.US_ASCII);
        for (int i = 0; i < source.size() - 1; i++) {
            source.segment().set(JAVA_BYTE, i, i < label.length ? label[i] : (byte) ('a' + (sequence + i) % LETTERS));
        }
    }
}
