package io.verbatim.softnic.link.roce;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbatim.Configuration;
import io.verbatim.Connection;
import io.verbatim.Listener;
import io.verbatim.Rdma;
import io.verbatim.SendRequest;
import io.verbatim.VerbsException.Reason;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The connection manager, when messages are lost, late or from a stranger. */
class ScriptedConnectionTest extends PeerFixture {
    private static final int PEER_ID = 0x5eed;
    private static final CmMessages.Offer OFFER = new CmMessages.Offer(ScriptedPeer.QUEUE_PAIR, 500, 1, 4, 7);

    private Mad request(int id, Listener listener) {
        return CmMessages.request(id, peer.wire.local.socket(), listener.address(), MTU, OFFER, PATIENT);
    }

    private Listener listen(int backlog) {
        return device.listen(new InetSocketAddress(0), backlog);
    }

    /** Returns when the device has taken all that the peer sent before. */
    private void catchUp() throws Exception {
        peer.send(CmMessages.of(CmMessages.DREQ, 0, 1, 1));
        peer.nextMad(CmMessages.DREP);
    }

    @Test
    void aCallerRepeatsEachMessageThatGoesUnanswered() throws Exception {
        Connection connection = domain.prepare(peer.wire.local.socket(), spec, PATIENT);
        connection.start();
        peer.nextMad(CmMessages.REQ);
        Mad reply = CmMessages.reply(peer.nextMad(CmMessages.REQ), PEER_ID, peer.wire.local.gid(), OFFER, new byte[0]);
        for (int copy = 0; copy < 2; copy++) {
            peer.send(reply);
            assertThat(peer.nextMad(CmMessages.RTU).get(MadField.RECEIVER_ID)).isEqualTo(PEER_ID);
        }
        connection.establish();

        connection.close();
        peer.nextMad(CmMessages.DREQ);
        assertThat(peer.nextMad(CmMessages.DREQ).get(MadField.DREQ_RECEIVER_QUEUE_PAIR))
                .isEqualTo(ScriptedPeer.QUEUE_PAIR);
    }

    /** As in the capture of rping, whose first send has the number from the reply. */
    @Test
    void eachEndChoosesTheFirstSequenceNumberThatItReceives() throws Exception {
        Connection connection = domain.prepare(peer.wire.local.socket(), spec, PATIENT);
        connection.start();
        Mad request = peer.nextMad(CmMessages.REQ);
        peer.send(CmMessages.reply(request, PEER_ID, peer.wire.local.gid(), OFFER, new byte[0]));
        connection.establish();

        connection.queuePair().postSend(new SendRequest().write().signaled());
        peer.next(Opcode.WRITE_ONLY, OFFER.firstSequence());
        int expected = request.get(MadField.REQ_FIRST_SEQUENCE);
        peer.send(connection.queuePair(), Opcode.WRITE_ONLY, expected, 0, packet -> packet.message.length = 0);
        assertThat(peer.next(Opcode.ACKNOWLEDGE, expected).syndrome).isEqualTo(Syndrome.ACK);
    }

    @Test
    void copiesOfARequestCountOnceAndAGoodbyeStandsInForALostRtu() throws Exception {
        Listener listener = listen(8);
        peer.send(request(PEER_ID, listener));
        peer.send(request(PEER_ID, listener));
        Connection connection = listener.awaitRequest(Loopback.PATIENCE).orElseThrow().prepare(domain, spec, PATIENT);
        connection.start();
        peer.nextMad(CmMessages.REP);
        Mad reply = peer.nextMad(CmMessages.REP);
        assertThat(List.of(reply.get(MadField.REP_RESPONDER_DEPTH), reply.get(MadField.REP_INITIATOR_DEPTH)))
                .containsExactly(OFFER.initiatorDepth(), OFFER.responderDepth());

        Mad goodbye = CmMessages.answering(reply, CmMessages.DREQ, PEER_ID).set(MadField.DREQ_RECEIVER_QUEUE_PAIR,
                connection.queuePair().number());
        try (ScriptedPeer stranger = new ScriptedPeer(loopback.at(4), loopback.at(2))) {
            stranger.send(goodbye);
        }
        catchUp();
        assertThat(connection.state()).isEqualTo(Connection.State.CONNECTING);

        peer.send(goodbye);
        connection.establish();
        assertThat(connection.awaitEnd(Loopback.PATIENCE).orElseThrow().reason()).isEqualTo(Reason.DISCONNECTED);
        peer.nextMad(CmMessages.DREP);
        peer.send(request(PEER_ID, listener));
        catchUp();
        assertThat(listener.awaitRequest(Duration.ZERO)).isEmpty();
    }

    @Test
    void requestsBeyondTheBacklogAreRejectedAndStaySo() throws Exception {
        Listener listener = listen(1);
        peer.send(request(1, listener));
        peer.send(request(2, listener));
        assertThat(peer.nextMad(CmMessages.REJ).get(MadField.RECEIVER_ID)).isEqualTo(2);

        assertThat(listener.awaitRequest(Loopback.PATIENCE)).isPresent();
        peer.send(request(2, listener));
        assertThat(peer.nextMad(CmMessages.REJ).get(MadField.REJ_REASON)).isEqualTo(CmMessages.NO_RESOURCES);
    }

    @Test
    void errorsNameTheOptionThatCuresThem() {
        Configuration same = Loopback.sim(loopback.at(2));
        assertThatThrownBy(() -> Rdma.open(same.with("queue-pairs", "9"))).hasMessageContaining("verbatim.udp-port");
        assertThatThrownBy(() -> Rdma.open(same.with("address", "0.0.0.0"))).hasMessageContaining("verbatim.address");
        assertThatThrownBy(() -> device.listen(loopback.at(3).socket())).hasMessageContaining("verbatim.address");
        InetSocketAddress otherFamily = new InetSocketAddress(InetAddress.ofLiteral("::1"), 7174);
        assertThatThrownBy(() -> domain.connect(otherFamily, spec, PATIENT)).hasMessageContaining("verbatim.address");
        assertThat(count("packets_sent")).isZero();
    }
}
