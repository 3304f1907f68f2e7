package io.verbatim.softnic.link.iwarp;

import static io.verbatim.softnic.link.iwarp.ScriptedPeer.IWARP;
import static io.verbatim.softnic.link.iwarp.ScriptedPeer.OPTIONS;
import static io.verbatim.softnic.link.iwarp.ScriptedPeer.PATIENCE;
import static io.verbatim.softnic.link.iwarp.ScriptedPeer.REPLY;
import static io.verbatim.softnic.link.iwarp.ScriptedPeer.REQUEST;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbatim.Connection;
import io.verbatim.Rdma;
import io.verbatim.ReceiveRequest;
import io.verbatim.SendRequest;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** MPA's request and reply, byte by byte. */
class HandshakeTest {
    private static final String EMPTY_SEND = "4143 00000000 00000000 00000001 00000000";

    private final ScriptedPeer peer = new ScriptedPeer(IWARP);

    @AfterEach
    void close() throws IOException {
        peer.close();
    }

    @ParameterizedTest
    @CsvSource({"0001 0000, 4001 0000", "0002 0000, 4002 0000", "1002 0004 0001 0009, 5002 0004 0002 0001",
            "1002 0004 bfff ffff, 5002 0004 8002 8002", "1002 0004 8000 4000, 5002 0004 8001 4000"})
    void theReplyAsksForCrcsAndLowersTheDepths(String request, String reply) throws Exception {
        peer.accept(peer.call(REQUEST + request), OPTIONS);

        peer.expect(REPLY + reply);
    }

    @Test
    void withoutAReadyMessageTheAcceptingSideSendsSecond() throws Exception {
        Connection connection = peer.accept(peer.call(REQUEST + "4001 0000"), OPTIONS);
        connection.establish();
        connection.queuePair().postReceive(new ReceiveRequest().receive());
        connection.queuePair().postSend(new SendRequest().send());
        assertThat(peer.device.counters()).containsEntry("segments_sent", 0L);

        peer.send(EMPTY_SEND);

        peer.expect(REPLY + "4001 0000");
        peer.expectSegment(EMPTY_SEND);
    }

    @Test
    void markersAreRejected() throws IOException {
        peer.call(REQUEST + "c001 0000");

        peer.expect(REPLY + "6001 0000");
        peer.expectEnd();
    }

    @ParameterizedTest
    @CsvSource({"MPA ID Req Frame, 4003 0000", "MPA ID Req Frame, 4001 0201", "MPA ID Req Frame, 5002 0002 0000",
            "MPA ID Rep Frame, 4001 0000", "GET / HTTP/1.1.., 0d0a 0d0a"})
    void aMalformedRequestIsDropped(String key, String rest) throws IOException {
        peer.call(ScriptedPeer.hex(key) + rest);

        peer.expectEnd();
        assertThat(peer.device.counters()).containsEntry("connections_dropped", 1L);
    }

    @Test
    void theConnectingSideOpensWithAnEmptyWrite() throws Exception {
        Connection connection = peer.answer(OPTIONS.withPrivateData(new byte[]{7}));

        peer.expect(REQUEST + "5002 0005 8002 8002 07");
        peer.write(REPLY + "5002 0005 8002 8002 09");
        peer.expectSegment("c140 00000001 0000000000000000");
        connection.establish();
        assertThat(connection.privateData()).containsExactly(9);
    }

    @Test
    void revisionOneCanBeAskedFor() throws Exception {
        try (ScriptedPeer old = new ScriptedPeer(IWARP.with("verbatim.mpa-revision", "1"))) {
            Connection connection = old.answer(OPTIONS);
            old.expect(REQUEST + "4001 0000");
            old.write(REPLY + "4001 0000");
            connection.establish();

            connection.queuePair().postSend(new SendRequest().send());

            old.expectSegment(EMPTY_SEND);
        }
    }

    @ParameterizedTest
    @CsvSource({"c002 0000, markers", "4007 0000, revision 7", "5002 0004 8002 4002, first message",
            "5002 0004 8002 9000, read depths"})
    void anUnusableReplyNamesItsFault(String reply, String cause) throws Exception {
        Connection connection = peer.answer(OPTIONS);

        peer.write(REPLY + reply);

        assertThat(connection.awaitEnd(PATIENCE).orElseThrow()).hasMessageContaining(cause);
    }

    @Test
    void theLinkUsesOnlyItsOwnAddress() {
        assertThat(peer.device.listen(new InetSocketAddress(InetAddress.ofLiteral("0.0.0.0"), 0)).address()
                .getAddress()).isEqualTo(ScriptedPeer.LOOPBACK);
        assertThatThrownBy(() -> peer.device.listen(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.2"), 0)))
                .hasMessageContaining("verbatim.address");
        assertThatThrownBy(() -> peer.domain.connect(new InetSocketAddress(InetAddress.ofLiteral("::1"), 1),
                peer.spec(), PATIENCE)).hasMessageContaining("verbatim.address");
        assertThatThrownBy(() -> Rdma.open(IWARP.with("verbatim.address", "0.0.0.0")))
                .hasMessageContaining("verbatim.address");
    }
}
