package io.verbatim.netty;

import static io.netty.channel.ChannelOption.SO_RCVBUF;
import static io.netty.channel.ChannelOption.SO_SNDBUF;
import static org.assertj.core.api.Assertions.assertThat;

import io.verbatim.Device;
import io.verbatim.Rdma;
import java.net.ConnectException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
@SuppressWarnings("FutureReturnValueIgnored") // The other end shows what came of a call.
class MemoryLimitTest {
    private static final int KIB = 1024;

    @OnEachDevice
    void manyChannelsShareTheLimitAndTheNextIsRefused(TestDevice device) throws Exception {
        int limit = 4096 * KIB;
        try (Rig rig = new Rig(device.open(), options -> options.withMemoryLimit(limit))) {
            rig.client.option(SO_RCVBUF, 4 * KIB).option(SO_SNDBUF, 4 * KIB);
            List<Probe> clients = new ArrayList<>();
            List<Probe> served = new ArrayList<>();
            // Three of 528 KiB fit into half of the limit, and 52 of 48 KiB into what is then left.
            for (int i = 0; i < 55; i++) {
                clients.add(rig.connect());
                served.add(rig.accepted());
                assertThat(served.get(i).channel.config().getReceiveBufferSize()).isEqualTo((i < 3 ? 256 : 16) * KIB);
            }
            assertThat(rig.refusal(rig.address())).isInstanceOf(ConnectException.class)
                    .hasMessageContaining(limit + " bytes").hasMessageContaining("withMemoryLimit");
            clients.forEach(client -> client.write(20 * KIB));
            for (Probe each : served) {
                each.awaitBytes(20 * KIB);
            }

            clients.getFirst().channel.close();
            served.getFirst().awaitClose();
            rig.assertServes();
        }
    }

    @Test
    void aDeviceThatCannotPinMoreGetsSmallBuffersAndThenNamesItsLimit() throws Exception {
        Device device = Rdma.open(TestDevice.SIM.configuration().with("locked-memory-limit", "" + 200 * KIB));
        try (Rig rig = new Rig(device, options -> options)) {
            rig.assertServes();
            rig.assertServes();
            assertThat(rig.refusal(rig.address())).isInstanceOf(ConnectException.class)
                    .hasMessageContaining("locked-memory");
        }
    }

    @Test
    void memoryIsReusedWipedAndMakesRoomForOtherSizes() {
        // The device refuses what the pool should never ask for.
        int limit = 64 * KIB;
        try (Device device = Rdma.open(TestDevice.SIM.configuration().with("locked-memory-limit", "" + limit));
                MemoryPool pool = new MemoryPool(device, limit)) {
            ChannelMemory first = pool.take(new BufferSizes(16 * KIB, 16 * KIB));
            first.windowBytes.put(100, (byte) 1);
            pool.giveBack(first);
            assertThat(pool.take(first.sizes)).isSameAs(first);
            assertThat(first.windowBytes.get(100)).isZero();
            pool.giveBack(first);
            assertThat(pool.take(new BufferSizes(8 * KIB, 8 * KIB)).window.size()).isEqualTo(8 * KIB);
            assertThat(first.window.segment().scope().isAlive()).isFalse();
        }
    }
}
