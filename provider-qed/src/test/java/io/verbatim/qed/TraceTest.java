package io.verbatim.qed;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import io.verbatim.ConnectedPair;
import io.verbatim.Device;
import io.verbatim.MemoryRegion;
import io.verbatim.ReceiveRequest;
import io.verbatim.SendRequest;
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
        assertThat(exchange("trace=true")).containsSubsequence("receive WQE 0: count=1 sge=0x", ":64:0x",
                "receive doorbell: icid=0x", "producer=1",
                "send WQE 0: opcode=SEND_WITH_IMMEDIATE size=3 previous_size=0 signaled inline immediate=0x1020304"
                        + " length=3",
                "send doorbell: icid=0x", "producer=1\n", "CQE 0: type=requester status=SUCCESS consumed=1",
                "doorbell: icid=0x", "consumed=1", "CQE 0: type=responder",
                "opcode=SEND_WITH_IMMEDIATE length=3 immediate=0x1020304",
                "send WQE 3: opcode=COMPARE_AND_SWAP size=4 previous_size=3 signaled fenced raddr=0x",
                "compare=0x1 swap=0x2 sge=0x", "producer=2 dpm=legacy words=9", "consumed=2 arm_solicited",
                "srq 0x38e receive WQE 0: id=", "count=0", "srq 0x38e doorbell: elements=1 wqes=1");
    }

    @Test
    void isSilentUnlessAskedFor() throws InterruptedException {
        assertThat(exchange("trace=false")).isEmpty();
    }

    private String exchange(String option) throws InterruptedException {
        try (Device device = Emulated.open(option)) {
            ConnectedPair pair = ConnectedPair.open(device, spec -> spec.withInline(16));
            MemoryRegion near = pair.client().memory();
            MemoryRegion far = pair.server().memory();
            pair.server().queuePair().postReceive(new ReceiveRequest().receive(far, 64, 64));
            Emulated.run(pair.client().queuePair(), new SendRequest().send(near, 0, 3).inline().immediate(0x01020304));
            Emulated.take(pair.server().completions(), 1);
            Emulated.run(pair.client().queuePair(),
                    new SendRequest().compareAndSwap(1, 2).result(near, 0).remote(far.remote(), 0).fenced());
            pair.client().completions().armSolicited();
            pair.server().domain().createSharedReceiveQueue(1, 1).postReceive(new ReceiveRequest().receive());
        }
        return lines.list.stream().map(ILoggingEvent::getFormattedMessage).collect(Collectors.joining("\n"));
    }
}
