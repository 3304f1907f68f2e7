package io.verbatim.softnic.link.local;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.verbatim.Operation;
import io.verbatim.QueuePairType;
import io.verbatim.softnic.adapter.PackedSends;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RingTest {
    private final MemorySegment memory = Arena.ofAuto().allocate(Ring.BYTES, Ring.ALIGNMENT);
    private final Ring writer = new Ring();
    private final Ring reader = new Ring();

    RingTest() {
        writer.attach(memory);
        reader.attach(memory);
    }

    @Test
    void framesOfAnySizeComeOutWholeAndInOrderLapAfterLap() {
        SplittableRandom random = new SplittableRandom(1);
        Queue<byte[]> inside = new ArrayDeque<>();
        for (int i = 0; i < 3000; i++) {
            if (random.nextInt(5) < 3 && writer.hasRoom()) {
                byte[] payload = new byte[random.nextInt(random.nextBoolean() ? 40 : Frame.LARGEST_PAYLOAD + 1)];
                random.nextBytes(payload);
                memory.asSlice(writer.frame() + Frame.HEADER_BYTES).copyFrom(MemorySegment.ofArray(payload));
                writer.publish(payload.length);
                inside.add(payload);
            } else if (inside.isEmpty()) {
                assertThat(reader.peek()).isEqualTo(-1);
            } else {
                int bytes = reader.peek();
                assertThat(memory.asSlice(reader.frame() + Frame.HEADER_BYTES, bytes)
                        .mismatch(MemorySegment.ofArray(inside.remove()))).isEqualTo(-1);
                reader.consume(bytes);
                reader.release();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {-1, 1, Frame.HEADER_BYTES - 1, Frame.HEADER_BYTES + Frame.LARGEST_PAYLOAD + 1})
    void anImpossibleSizeIsAFault(int size) {
        memory.set(JAVA_INT, Ring.FRAMES_OFFSET, size);

        assertThatExceptionOfType(PeerFault.class).isThrownBy(reader::peek);
    }

    @ParameterizedTest
    @ValueSource(longs = {-64, Ring.CAPACITY, Long.MAX_VALUE})
    void anImpossibleReadPositionIsAFault(long position) {
        while (writer.hasRoom()) {
            writer.publish(0);
        }
        memory.set(JAVA_LONG, Ring.CONSUMED_OFFSET, position);

        assertThatExceptionOfType(PeerFault.class).isThrownBy(writer::hasRoom);
    }

    @Test
    void aDamagedBundleIsAFaultOrElseStaysWithinItsFrame() {
        SplittableRandom random = new SplittableRandom(3);
        RequestFrame sent = new RequestFrame(writer);
        RequestFrame read = new RequestFrame(reader);
        int sendBytes = PackedSends.bytesFor(8);
        int size = Frame.WORDS_OFFSET + 2 * sendBytes;
        int faults = 0;
        int rounds = 5000;
        for (int i = 0; i < rounds; i++) {
            long at = writer.frame();
            for (int send = 0; send < 2; send++) {
                memory.set(JAVA_LONG, at + Frame.WORDS_OFFSET + (long) send * sendBytes,
                        PackedSends.word(Operation.SEND, 8, false, 0));
            }
            sent.appendBundle(2, size - Frame.HEADER_BYTES);
            writer.show();
            memory.set(JAVA_BYTE, at + random.nextInt(Frame.CODE_OFFSET, size), (byte) random.nextInt(-2, 40));
            try {
                read.read(reader.peek());
                for (int send = 0; send < read.bundled; send++) {
                    read.readBundled(send);
                    assertThat(read.payloadOffset() + read.payloadBytes).isLessThanOrEqualTo(at + size);
                }
            } catch (PeerFault refused) {
                faults++;
            }
            read.consume();
            reader.release();
        }
        assertThat(faults).isStrictlyBetween(0, rounds);
    }

    @Test
    void aDamagedRequestIsAFaultOrElseStaysWithinItsMessage() {
        SplittableRandom random = new SplittableRandom(2);
        RequestFrame sent = new RequestFrame(writer);
        RequestFrame read = new RequestFrame(reader);
        sent.message.operation = Operation.WRITE;
        sent.message.length = 8;
        sent.payloadBytes = 8;
        int faults = 0;
        int rounds = 5000;
        for (int i = 0; i < rounds; i++) {
            sent.publish(QueuePairType.RC, sent.message);
            memory.set(JAVA_BYTE, reader.frame() + random.nextInt(Frame.CODE_OFFSET, Frame.HEADER_BYTES),
                    (byte) random.nextInt(-2, 12));
            try {
                read.read(reader.peek());
                assertThat(read.offset + read.dataBytes()).isEqualTo(read.message.length);
                assertThat(read.message.operation.isAtomic()).isFalse();
            } catch (PeerFault refused) {
                faults++;
            }
            reader.consume(8);
            reader.release();
        }
        assertThat(faults).isStrictlyBetween(0, rounds);
    }
}
