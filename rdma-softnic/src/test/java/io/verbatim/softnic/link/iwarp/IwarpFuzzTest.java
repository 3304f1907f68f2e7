package io.verbatim.softnic.link.iwarp;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.verbatim.softnic.adapter.Message;
import io.verbatim.softnic.link.iwarp.MpaFrame.Terms;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import org.junit.jupiter.params.provider.MethodSource;

/** Jazzer's target; .ci/judges/75-fuzz runs it. No bytes may make a parser throw, or read beyond its segment. */
class IwarpFuzzTest {
    static List<byte[]> seeds() throws IOException {
        List<byte[]> seeds = new ArrayList<>();
        for (String file : Captured.FILES) {
            for (int sender : List.of(Captured.CLIENT, Captured.SERVER)) {
                seeds.add(Arrays.copyOf(Captured.stream(file, sender), MpaFrame.HEADER_BYTES + Terms.BYTES));
                seeds.addAll(Captured.fpdus(file, sender));
            }
        }
        for (Opcode opcode : List.of(Opcode.ATOMIC_REQUEST, Opcode.ATOMIC_RESPONSE, Opcode.TERMINATE)) {
            Segment segment = new Segment();
            segment.opcode = opcode;
            segment.last = true;
            segment.payloadBytes = opcode == Opcode.ATOMIC_RESPONSE
                    ? AtomicMessages.RESPONSE_BYTES
                    : AtomicMessages.REQUEST_BYTES;
            Block block = new Block(ByteBuffer.allocate(Terminate.ROOM_BYTES));
            new Fpdu().seal(block, segment.encode(block.bytes, 0));
            seeds.add(block.bytes.array());
        }
        return seeds;
    }

    @MethodSource("seeds")
    @FuzzTest(maxDuration = "8s")
    void whatDecodesSurvivesARoundTrip(byte[] data) {
        asFrame(Block.of(data));
        Block block = Block.of(data.clone());
        if (Fpdu.wholeBytes(block) > 0) {
            new Fpdu().isIntact(block);
            asSegment(Block.of(Arrays.copyOf(data, Fpdu.LENGTH_BYTES + block.bytes.getChar(0))), block);
        }
    }

    private static void asFrame(Block block) {
        try {
            if (MpaFrame.missing(block) == 0) {
                byte[] encoded = MpaFrame.decode(block).encode();
                assertThat(encoded.length).isLessThanOrEqualTo(MpaFrame.MOST_BYTES);
                assertThat(MpaFrame.decode(Block.of(encoded)).encode()).isEqualTo(encoded);
            }
        } catch (ProtocolException refused) {
            assertThat(refused).message().isNotEmpty();
        }
    }

    /** {@code exact} ends with the segment, so that a read beyond it throws. */
    private static void asSegment(Block exact, Block framed) {
        Segment segment = new Segment();
        if (segment.decode(exact.bytes, 0) != null) {
            return;
        }
        int at = Segment.payloadOffset(segment.opcode);
        assertThat(at + segment.payloadBytes).isEqualTo(exact.end);
        switch (segment.opcode) {
            case READ_REQUEST -> ReadRequest.decode(exact.bytes, at, new Message());
            case ATOMIC_REQUEST -> AtomicMessages.decodeRequest(exact.bytes, at, new Message());
            case ATOMIC_RESPONSE -> AtomicMessages.original(exact.bytes, at);
            case TERMINATE -> Terminate.decode(exact.bytes, at, segment.payloadBytes);
            default -> {
                // The payload is the application's.
            }
        }
        ByteBuffer terminate = ByteBuffer.allocate(Terminate.ROOM_BYTES);
        int quoted = Terminate.quote(terminate, 0, exact, segment.opcode);
        assertThat(Terminate.decode(terminate, 0, quoted).fetch())
                .isEqualTo(segment.opcode.isFetch() ? OptionalInt.of(segment.sequence) : OptionalInt.empty());

        framed.end = 0;
        new Fpdu().seal(framed, segment.encode(framed.bytes, 0));
        Segment again = new Segment();
        assertThat(new Fpdu().isIntact(framed)).isTrue();
        assertThat(again.decode(framed.bytes, 0)).isNull();
        assertThat(fieldsOf(again)).isEqualTo(fieldsOf(segment));
    }

    private static List<Object> fieldsOf(Segment segment) {
        return List.of(segment.opcode, segment.last, segment.key, segment.offset, segment.sequence,
                segment.payloadBytes);
    }
}
