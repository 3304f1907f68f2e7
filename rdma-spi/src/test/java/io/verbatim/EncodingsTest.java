package io.verbatim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;

/** Pins the bytes that cross between processes, which every later release must go on reading. */
class EncodingsTest {
    private static final HexFormat HEX = HexFormat.of();

    @Test
    void remoteMemoryHasItsDocumentedBytes() {
        RemoteMemory memory = RemoteMemory.of(0x1122_3344_5566_7788L, 0x1_0000_0002L, 0xa1b2_c3d4);
        String bytes = "01000000" + "a1b2c3d4" + "1122334455667788" + "0000000100000002";

        assertThat(HEX.formatHex(memory.encode())).isEqualTo(bytes);
        assertThat(RemoteMemory.decode(HEX.parseHex(bytes + "0000"))).isEqualTo(memory);
    }

    @Test
    void remoteMemoryTravelsInsideAMessage() {
        RemoteMemory memory = RemoteMemory.of(1, 2, 3);
        byte[] message = new byte[RemoteMemory.ENCODED_BYTES + 3];
        MemorySegment segment = MemorySegment.ofArray(message);

        memory.encode(segment, 3);

        assertThat(message).startsWith(0, 0, 0).endsWith(memory.encode());
        assertThat(RemoteMemory.decode(segment, 3)).isEqualTo(memory);
        assertThatThrownBy(() -> memory.encode(segment, 4)).hasMessageContaining("outside the target");
        assertThatThrownBy(() -> RemoteMemory.decode(segment, 4)).hasMessageContaining("outside the source");
    }

    @Test
    void queuePairAddressHasItsDocumentedBytes() {
        QueuePairAddress address = QueuePairAddress.of(Gid.of(InetAddress.ofLiteral("10.0.0.200")), 0xfffe, 0xabcdef,
                0x123456, 4096);
        String bytes = "01510000" + "00abcdef" + "00123456" + "fffe" + "1000" + "00000000000000000000ffff0a0000c8";

        assertThat(HEX.formatHex(address.encode())).isEqualTo(bytes);
        assertThat(QueuePairAddress.decode(HEX.parseHex(bytes))).isEqualTo(address);
    }

    @Test
    void otherBytesAreRefused() {
        byte[] address = QueuePairAddress.of(Gid.of(0, 1), 0, 1, 1, 256).encode();

        assertThatThrownBy(() -> RemoteMemory.decode(new byte[23])).hasMessageContaining("only 23");
        assertThatThrownBy(() -> RemoteMemory.decode(new byte[56])).hasMessageContaining("version");
        assertThatThrownBy(() -> RemoteMemory.decode(address)).hasMessageContaining("something else");
    }

    @Test
    void aRejectReasonIsCutBetweenCharacters() {
        assertThat(RejectReason.decode(RejectReason.encode("ab€€", 7))).isEqualTo("ab€");
    }

    @Test
    void aRejectReasonLosesItsPaddingAndControlCharacters() {
        byte[] data = "full\n\u001b[2J\0\0".getBytes(StandardCharsets.UTF_8);

        assertThat(RejectReason.decode(data)).isEqualTo("full??[2J");
    }
}
