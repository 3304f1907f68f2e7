package io.verbatim.netty;

import static io.netty.channel.ChannelOption.AUTO_READ;
import static io.netty.channel.ChannelOption.CONNECT_TIMEOUT_MILLIS;
import static io.netty.channel.ChannelOption.SO_LINGER;
import static io.netty.channel.ChannelOption.SO_RCVBUF;
import static io.verbatim.netty.RawPeer.message;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.channel.ChannelFuture;
import io.verbatim.Listener;
import io.verbatim.Rdma;
import io.verbatim.VerbsException;
import io.verbatim.softnic.FaultInjector;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
@SuppressWarnings("FutureReturnValueIgnored") // The other end shows what came of a call.
class BadPeerTest {
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Bad(byte[] bytes, String complaint) {
    }

    private static List<Bad> handshakes(RawPeer peer) {
        return List.of(new Bad(new byte[0], "another protocol"),
                new Bad("GET / HTTP/1.1\r\n\r\n".getBytes(US_ASCII), "another protocol"),
                new Bad(peer.handshake(2, 4096), "Version 1 of Verbatim's Netty protocol met version 2"),
                new Bad(peer.handshake(1, 5000), "window of 5000 bytes"),
                new Bad(Arrays.copyOf(peer.handshake(1, 4096), 12), "The handshake"));
    }

    @OnEachDevice
    void aServerTellsForeignCallersWhyAndGoesOn(TestDevice device) throws Exception {
        try (Rig rig = new Rig(device); RawPeer peer = new RawPeer(rig.device)) {
            for (Bad handshake : handshakes(peer)) {
                try (RawPeer caller = new RawPeer(rig.device)) {
                    assertThatThrownBy(() -> caller.connect(rig.address(), handshake.bytes))
                            .hasMessageContaining(handshake.complaint);
                }
            }
            assertThat(rig.hasAccepted()).isFalse();
            rig.assertServes();
        }
    }

    @OnEachDevice
    void aClientRefusesForeignServers(TestDevice device) throws Exception {
        try (Rig rig = new Rig(device);
                RawPeer peer = new RawPeer(rig.device);
                Listener listener = rig.device.listen(TestDevice.ANY_PORT)) {
            for (Bad handshake : handshakes(peer)) {
                try (RawPeer server = new RawPeer(rig.device)) {
                    ChannelFuture call = rig.call(listener.address(), new Probe());
                    server.accept(listener, handshake.bytes);
                    assertThat(call.await().cause()).isInstanceOf(ConnectException.class)
                            .hasMessageContaining(handshake.complaint);
                    call.channel().closeFuture().sync();
                }
            }
        }
    }

    @Test
    void aTcpServerIsNoPeerOnTheIwarpLink() throws Exception {
        try (Rig rig = new Rig(TestDevice.SIM_IWARP);
                ServerSocket tcp = new ServerSocket(0, 1, TestDevice.ANY_PORT.getAddress())) {
            ChannelFuture call = rig.call(tcp.getLocalSocketAddress(), new Probe());
            try (Socket socket = tcp.accept()) {
                socket.getOutputStream().write("HTTP/1.1 400 Bad Request\r\n\r\n".getBytes(US_ASCII));
                assertThat(call.await().cause()).isInstanceOf(ConnectException.class).hasMessageContaining("MPA");
            }
        }
    }

    @OnEachDevice
    void theWireFormatIsAsDocumented(TestDevice device) throws Exception {
        try (Rig rig = new Rig(device); RawPeer peer = new RawPeer(rig.device)) {
            peer.connect(rig.address(), peer.handshake(1, 4096));
            peer.send(message(0, 0, 3, 0, 3));
            Probe channel = rig.accepted();
            channel.awaitBytes(3);
            channel.write(5);
            assertThat(peer.receive()).isEqualTo(message(0, 1, 5, 3, 5));
            channel.channel.shutdownOutput();
            assertThat(peer.receive()).isEqualTo(message(1, 1, 5, 3, 0));
            peer.send(message(3, 2, 4, 5, 1));
            assertThat(channel.awaitClose()).isNull();
            assertThat(channel.bytesRead()).isEqualTo(4);
            assertThat(peer.awaitEnd()).isTrue();
        }
    }

    @OnEachDevice
    void aMessageThatBreaksTheProtocolClosesItsChannelAlone(TestDevice device) throws Exception {
        try (Rig rig = new Rig(device)) {
            rig.server.option(SO_RCVBUF, 4096);
            for (Bad bad : List.of(new Bad(new byte[23], "23 bytes that are no message"),
                    new Bad(message(4, 0, 3, 0, 0), "no message"),
                    new Bad(message(0, 1, 3, 0, 0), "credits"), new Bad(message(0, -1, 3, 0, 0), "credits"),
                    new Bad(message(0, 0, 4097, 0, 0), "announced byte 4097"),
                    new Bad(message(0, 0, 2, 0, 0), "announced byte 2"),
                    new Bad(message(0, 0, 10, 0, 2), "announced 7 bytes with 2"),
                    new Bad(message(0, 0, 3, 1, 0), "claims to have read 1"),
                    new Bad(message(0, 0, 3, -1, 0), "claims to have read -1"))) {
                try (RawPeer peer = new RawPeer(rig.device)) {
                    peer.connect(rig.address(), peer.handshake(1, 4096));
                    peer.send(message(0, 0, 3, 0, 3));
                    peer.send(bad.bytes);
                    Probe channel = rig.accepted();
                    assertThat(channel.awaitClose()).isInstanceOf(ProtocolException.class)
                            .hasMessageContaining(bad.complaint);
                    assertThat(channel.bytesRead()).isEqualTo(3);
                    assertThat(peer.awaitEnd()).isTrue();
                }
            }
            rig.assertServes();
        }
    }

    @Test
    void aCallerThatNeverGreetsIsDropped() throws Exception {
        try (Rig rig = new Rig(TestDevice.SIM); RawPeer peer = new RawPeer(rig.device)) {
            rig.server.option(CONNECT_TIMEOUT_MILLIS, 200);
            try {
                peer.connect(rig.address(), peer.handshake(1, 4096));
            } catch (VerbsException droppedEvenSooner) {
                assertThat(droppedEvenSooner.reason()).isNotEqualTo(VerbsException.Reason.TIMED_OUT);
            }
            assertThat(peer.awaitEnd()).isTrue();
            assertThat(rig.hasAccepted()).isFalse();
        }
    }

    @Test
    void shutdownWaitsNoLongerThanTheLingerForAPeerThatStays() throws Exception {
        try (Rig rig = new Rig(TestDevice.SIM); RawPeer peer = new RawPeer(rig.device)) {
            rig.server.childOption(SO_LINGER, 1);
            peer.connect(rig.address(), peer.handshake(1, 4096));
            peer.send(message(0, 0, 0, 0, 0));
            rig.accepted();
            rig.serverLoop.shutdownGracefully(0, 60, SECONDS).sync();
            assertThat(peer.receive()).isEqualTo(message(3, 1, 0, 0, 0));
            assertThat(peer.awaitEnd()).isTrue();
        }
    }

    @OnEachDevice
    void aKilledPeerClosesIdleAndBlockedChannelsWithTheCause(TestDevice device) throws Exception {
        try (Rig rig = new Rig(device)) {
            if (device.isOnUdp()) {
                rig.server.option(RdmaChannelOption.KEEP_ALIVE_MILLIS, 100)
                        .option(RdmaChannelOption.ACK_TIMEOUT_MILLIS, 250);
            }
            Process child = new ProcessBuilder(Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                    "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dtest.folder=" + TestDevice.FOLDER,
                    "-Dtest.udpPort=" + TestDevice.UDP_PORT, "-cp",
                    System.getProperty("java.class.path"), DoomedPeer.class.getName(), device.name(),
                    Integer.toString(rig.address().getPort())).start();
            try {
                Probe idle = rig.accepted();
                Probe writer = rig.accepted();
                idle.channel.config().setOption(AUTO_READ, false);
                ChannelFuture blocked = writer.write(100_000);
                child.destroyForcibly();

                for (Probe channel : List.of(idle, writer)) {
                    assertThat(channel.awaitClose()).isInstanceOf(SocketException.class)
                            .hasMessageStartingWith("Connection reset").hasCauseInstanceOf(VerbsException.class);
                }
                assertThat(blocked.await().cause()).hasStackTraceContaining("Connection reset");
            } finally {
                child.destroyForcibly().waitFor();
            }
            rig.assertServes();
        }
    }

    @Test
    void keepAliveFindsAPeerThatVanished() throws Exception {
        try (Rig rig = new Rig(TestDevice.SIM)) {
            rig.client.option(RdmaChannelOption.KEEP_ALIVE_MILLIS, 20).option(RdmaChannelOption.ACK_TIMEOUT_MILLIS, 5);
            rig.server.childOption(SO_LINGER, 0);
            Probe idle = rig.connect();
            rig.accepted();
            FaultInjector faults = FaultInjector.of(rig.device);
            try {
                faults.isolate();
                assertThat(idle.awaitClose()).isInstanceOf(SocketException.class).hasMessageContaining("keep-alive");
            } finally {
                faults.heal();
            }
        }
    }

    /** Connects twice, never reads, and lives until it is killed or its parent has gone. */
    static final class DoomedPeer {
        private DoomedPeer() {
        }

        public static void main(String[] arguments) throws Exception {
            TestDevice kind = TestDevice.valueOf(arguments[0]);
            var device = kind.isOnUdp() ? Rdma.open(kind.configuration().with("address", "127.0.0.2")) : kind.open();
            for (int i = 0; i < 2; i++) {
                RawPeer peer = new RawPeer(device);
                peer.connect(new InetSocketAddress(TestDevice.ANY_PORT.getAddress(), Integer.parseInt(arguments[1])),
                        peer.handshake(1, 4096));
                peer.send(message(0, 0, 0, 0, 0));
            }
            System.in.read();
        }
    }
}
