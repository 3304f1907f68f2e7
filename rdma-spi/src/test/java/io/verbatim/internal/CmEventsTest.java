package io.verbatim.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbatim.VerbsException.Reason;
import io.verbatim.spi.linux.Errno;
import java.net.InetSocketAddress;
import org.junit.jupiter.api.Test;

class CmEventsTest {
    @Test
    void aRejectionSaysWhetherAnythingListens() {
        InetSocketAddress peer = InetSocketAddress.createUnresolved("fd00::1", 7);

        assertThat(CmEvents.cause(CmEvents.REJECTED, 8, peer)).hasMessageContainingAll("[fd00::1]:7",
                "nothing listens");
        assertThat(CmEvents.cause(CmEvents.REJECTED, 28, peer)).hasMessageContaining("the peer rejected");
        assertThat(CmEvents.cause(CmEvents.ADDR_ERROR, -Errno.ENODEV, peer).reason()).isEqualTo(Reason.UNREACHABLE);
    }

    @Test
    void onIwarpAClosedPortIsNoRejectionByTheApplication() {
        assertThat(CmEvents.rejectedByApplication(-Errno.ECONNREFUSED, 0)).isFalse();
        assertThat(CmEvents.rejectedByApplication(-Errno.ECONNREFUSED, 1)).isTrue();
        assertThat(CmEvents.rejectedByApplication(-Errno.ECONNRESET, 0)).isTrue();
    }
}
