package io.verbatim.mlx4;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import io.verbatim.ConnectedPair;
import io.verbatim.Device;
import io.verbatim.MaskedAtomics;
import io.verbatim.MemoryRegion;
import io.verbatim.ReceiveRequest;
import io.verbatim.SendRequest;
import java.lang.foreign.MemorySegment;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;

class TraceTest {
    @Test
    void showsEachWqeDoorbellAndCqeWithItsFields() throws InterruptedException {
        assertThat(traceOf("trace=true")).containsSubsequence("receive WQE 0: data=[address=0x", "length=64",
                "receive doorbell: receivesPosted=1",
                "send WQE 0: owner=0 SEND_WITH_IMMEDIATE size=32 signaled immediate=0x1020304 inline=3:0a0b0c",
                "send doorbell: blueFlame index=0", "CQE 0: SEND_WITH_IMMEDIATE send",
                "CQE 0: RECEIVED_WITH_IMMEDIATE receive", "bytes=3 immediate=0x1020304",
                "send WQE 1: owner=0 MASKED_COMPARE_AND_SWAP size=80 signaled fence remote=0x",
                "swap=0x3 compare=0x1 swapMask=0x4 compareMask=0x2 data=[", "send doorbell: queuePair=0x",
                "arm doorbell: sequence=1 consumed=2 solicitedOnly=true");
    }

    @Test
    void isSilentUnlessAskedFor() throws InterruptedException {
        assertThat(traceOf("")).isEmpty();
    }

    private static String traceOf(String option) throws InterruptedException {
        Logger logger = (Logger) LoggerFactory.getLogger("io.verbatim.trace");
        ListAppender<ILoggingEvent> lines = new ListAppender<>();
        lines.start();
        logger.addAppender(lines);
        logger.setAdditive(false);
        logger.setLevel(Level.INFO);
        try (Device device = Emulated.open(option)) {
            ConnectedPair pair = ConnectedPair.open(device, spec -> MaskedAtomics.declareIn(spec.withInline(16)));
            MemoryRegion far = pair.server().memory();
            pair.server().queuePair().postReceive(new ReceiveRequest().receive(far, 64, 64));
            Emulated.run(pair.client(), new SendRequest().send()
                    .inlineData(MemorySegment.ofArray(new byte[]{10, 11, 12}), 0, 3).immediate(0x01020304));
            Emulated.awaitSuccess(pair.server().completions());
            Emulated.run(pair.client(), new SendRequest().maskedCompareAndSwap(1, 2, 3, 4)
                    .result(pair.client().memory(), 0).remote(far.remote(), 0).fenced());
            pair.client().completions().armSolicited();
        } finally {
            logger.detachAppender(lines);
        }
        return lines.list.stream().map(ILoggingEvent::getFormattedMessage).collect(Collectors.joining("\n"));
    }
}
