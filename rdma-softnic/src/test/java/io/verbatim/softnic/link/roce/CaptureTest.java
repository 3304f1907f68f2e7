package io.verbatim.softnic.link.roce;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbatim.Gid;
import io.verbatim.QueuePairType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Reads what Linux sent. The expected values are tshark's. */
class CaptureTest {
    static List<String> files() {
        return Captured.FILES;
    }

    @ParameterizedTest
    @MethodSource("files")
    void everyPacketPassesItsCrcAndEncodesToTheSameBytes(String file) throws IOException {
        assertThat(Captured.read(file)).isNotEmpty().allSatisfy(captured -> {
            Packet packet = captured.decode();
            assertThat(new InvariantCrc().holds(captured.bytes(), captured.source(), captured.destination())).isTrue();
            byte[] encoded = captured.toArray();
            Arrays.fill(encoded, 0, packet.headerBytes(), (byte) 0xa5);
            packet.encode(ByteBuffer.wrap(encoded));
            assertThat(encoded).isEqualTo(captured.toArray());
        });
    }

    @Test
    void theCrcNoticesEveryFlippedBitButTheCongestionMarks() throws IOException {
        Captured captured = Captured.read("rc-send").getFirst();
        List<Integer> unnoticed = new ArrayList<>();
        for (int bit = 0; bit < captured.bytes().limit() * Byte.SIZE; bit++) {
            byte[] bytes = captured.toArray();
            bytes[bit / Byte.SIZE] ^= (byte) (1 << bit % Byte.SIZE);
            if (new InvariantCrc().holds(ByteBuffer.wrap(bytes), captured.source(), captured.destination())) {
                unnoticed.add(bit / Byte.SIZE);
            }
        }
        assertThat(unnoticed).hasSize(Byte.SIZE).containsOnly(4);
        assertThat(new InvariantCrc().holds(captured.bytes(), captured.destination(), captured.source())).isFalse();
    }

    @ParameterizedTest
    @CsvSource({"rc-send-multi, SEND_FIRST, SEND_MIDDLE, SEND_LAST",
            "rc-write-multi, WRITE_FIRST, WRITE_MIDDLE, WRITE_LAST",
            "rc-read-multi, READ_RESPONSE_FIRST, READ_RESPONSE_MIDDLE, READ_RESPONSE_LAST"})
    void aMessageOf2501BytesComesInThreePackets(String file, Opcode first, Opcode middle, Opcode last)
            throws IOException {
        List<Packet> packets = Captured.read(file).stream().map(Captured::decode)
                .filter(packet -> packet.payloadBytes > 0).limit(3).toList();
        assertThat(packets).extracting(packet -> packet.opcode).containsExactly(first, middle, last);
        assertThat(packets).extracting(packet -> packet.payloadBytes).containsExactly(1024, 1024, 453);
        assertThat(packets).extracting(packet -> Psn.distance(packet.sequence, packets.getFirst().sequence))
                .containsExactly(0, 1, 2);
    }

    @Test
    void eachFetchAndAddFindsOneMore() throws IOException {
        List<Packet> packets = Captured.read("rc-fetch-add").stream().map(Captured::decode).toList();
        assertThat(packets.getFirst().opcode).isEqualTo(Opcode.FETCH_AND_ADD);
        assertThat(packets.getFirst().message.operand).isEqualTo(1);
        assertThat(packets.get(1).opcode).isEqualTo(Opcode.ATOMIC_ACKNOWLEDGE);
        assertThat(packets.get(1).syndrome).isEqualTo(Syndrome.ACK);
        assertThat(packets.get(3).message.original).isEqualTo(packets.get(1).message.original + 1);
    }

    @Test
    void aDatagramCarriesItsKey() throws IOException {
        Packet packet = Captured.read("ud-send").getFirst().decode();
        assertThat(packet.service).isEqualTo(QueuePairType.UD);
        assertThat(packet.message.queueKey).isEqualTo(0x1111_1111);
        assertThat(packet.payloadBytes).isEqualTo(61);
    }

    @Test
    void rpingConnectsAndDisconnects() throws IOException {
        List<Captured> captured = Captured.read("cm-rping");
        List<Mad> mads = captured.stream().map(Captured::mad).filter(Objects::nonNull).toList();
        assertThat(mads).allMatch(CmMessages::isConnectionManagement).extracting(mad -> mad.get(MadField.ATTRIBUTE))
                .startsWith(CmMessages.REQ, CmMessages.REP, CmMessages.RTU, CmMessages.DREQ).endsWith(CmMessages.DREP);
        Mad request = mads.getFirst();
        assertThat(CmMessages.port(request)).isEqualTo(7174);
        assertThat(request.get(MadField.REQ_SENDER_PORT)).isEqualTo(0xc6c9);
        assertThat(CmMessages.mtu(request)).isEqualTo(1024);
        assertThat(CmMessages.Offer.ofRequest(request)).isEqualTo(new CmMessages.Offer(0x18, 0x8b3559, 1, 1, 7));
        assertThat(CmMessages.Offer.ofReply(mads.get(1))).isEqualTo(new CmMessages.Offer(0x18, 0xab8f56, 1, 1, 7));
        Gid client = captured.getFirst().source().gid();
        assertThat(CmMessages.objection(request, client, 1024)).isEmpty();
        assertThat(CmMessages.objection(request, client, 512)).hasValue(CmMessages.INVALID_MTU);
        assertThat(CmMessages.objection(request, captured.getFirst().destination().gid(), 1024))
                .hasValue(CmMessages.INVALID_GID);
    }
}
