package io.verbatim.mlx5;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import io.verbatim.ConnectedPair;
import io.verbatim.Device;
import io.verbatim.MemoryRegion;
import io.verbatim.Operation;
import io.verbatim.ReceiveRequest;
import io.verbatim.SendRequest;
import java.lang.foreign.MemorySegment;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;

class TraceTest {
    private final Logger logger = (Logger) LoggerFactory.getLogger("io.verbatim.trace");
    private final ListAppender<ILoggingEvent> lines = new ListAppender<>();

    @BeforeEach
    void listen() {
        lines.start();
        logger.addAppender(lines);
        logger.setAdditive(false);
        logger.setLevel(Level.INFO);
    }

    @AfterEach
    void stopListening() {
        logger.detachAppender(lines);
    }

    @Test
    void showsEachWqeDoorbellAndCqeWithItsFields() throws InterruptedException {
        assertThat(exchange("trace=true")).containsSubsequence(
                "receive WQE 0: data=[address=0x", "length=64", "receive doorbell: receivesPosted=1",
                "send WQE 0: SEND_WITH_IMMEDIATE", "index=0 size=32 signaled immediate=0x1020304 inline=3:0a0b0c",
                "send doorbell: blocksPosted=1 blueFlame=[SEND_WITH_IMMEDIATE",
                "CQE 0: REQUEST SEND_WITH_IMMEDIATE",
                "CQE 0: RECEIVED_WITH_IMMEDIATE", "bytes=3 immediate=0x1020304 payloadInCqe",
                "send WQE 1: MASKED_COMPARE_AND_SWAP", "size=80 signaled fence remote=0x",
                "width=8 swap=0x3 compare=0x1 swapMask=0x4 compareMask=0x2 data=[", "blocksPosted=3",
                "arm doorbell: sequence=0 consumed=2 solicitedOnly=true");
    }

    @Test
    void isSilentUnlessAskedFor() throws InterruptedException {
        assertThat(exchange("")).isEmpty();
    }

    private String exchange(String variant) throws InterruptedException {
        try (Device device = Emulated.open(variant)) {
            ConnectedPair pair = ConnectedPair.open(device,
                    spec -> spec.withInline(16).withExtraOperations(Operation.MASKED_COMPARE_AND_SWAP));
            MemoryRegion far = pair.server().memory();
            pair.server().queuePair().postReceive(new ReceiveRequest().receive(far, 64, 64));
            Emulated.run(pair.client(), new SendRequest().send()
                    .inlineData(MemorySegment.ofArray(new byte[]{10, 11, 12}), 0, 3).immediate(0x01020304));
            Emulated.nextStatus(pair.server().completions());
            Emulated.run(pair.client(), new SendRequest().maskedCompareAndSwap(1, 2, 3, 4)
                    .result(pair.client().memory(), 0).remote(far.remote(), 0).fenced());
            pair.client().completions().armSolicited();
        }
        return lines.list.stream().map(ILoggingEvent::getFormattedMessage).collect(Collectors.joining("\n"));
    }
}
