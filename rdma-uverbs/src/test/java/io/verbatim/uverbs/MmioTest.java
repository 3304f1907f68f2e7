package io.verbatim.uverbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A driver must not be able to tell a real page from an emulated one. */
class MmioTest {
    private static final int LENGTH = 40;

    private final ByteBuffer device = ByteBuffer.allocate(LENGTH).order(ByteOrder.LITTLE_ENDIAN);
    private final Arena arena = Arena.ofShared();
    private final MemorySegment page = arena.allocate(LENGTH, Long.BYTES);

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void storesArriveInTheStatedByteOrder(boolean emulated) {
        try (Mmio registers = open(emulated)) {
            registers.store32BigEndian(0, 0x01020304);
            registers.store32LittleEndian(4, 0x01020304);
            registers.store64BigEndian(8, 0x1112131415161718L);
            registers.store64LittleEndian(16, 0x1112131415161718L);
            registers.copy64(24, MemorySegment.ofArray(HexFormat.of().parseHex("ffa0a1a2a3a4a5a6a7a8a9aaabacadaeaf")),
                    1, 16);

            assertThat(emulated ? device.array() : page.toArray(ValueLayout.JAVA_BYTE)).asHexString()
                    .isEqualToIgnoringCase("01020304" + "04030201" + "1112131415161718" + "1817161514131211"
                            + "a0a1a2a3a4a5a6a7a8a9aaabacadaeaf");
        }
    }

    @Test
    void aCopyOfALineAndARestKeepsItsBytes() {
        byte[] bytes = new byte[80];
        new SplittableRandom(1).nextBytes(bytes);
        MemorySegment wide = Arena.ofAuto().allocate(88, Long.BYTES);

        Mmio.mapped(wide, arena::close).copy64(8, MemorySegment.ofArray(bytes), 0, bytes.length);

        assertThat(wide.asSlice(8).toArray(ValueLayout.JAVA_BYTE)).isEqualTo(bytes);
    }

    @Test
    void sevenWordsLeaveTheEighthAlone() {
        MemorySegment wide = Arena.ofAuto().allocate(72, Long.BYTES).fill((byte) -1);

        Mmio.mapped(wide, arena::close).storeSevenWords(8, 1, 2, 3, 4, 5, 6, 7);

        assertThat(wide.toArray(ValueLayout.JAVA_LONG.withOrder(ByteOrder.LITTLE_ENDIAN)))
                .containsExactly(-1, 1, 2, 3, 4, 5, 6, 7, -1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aMisalignedOutOfRangeOrLateStoreThrows(boolean emulated) {
        Mmio registers = open(emulated);
        assertThatIllegalArgumentException().isThrownBy(() -> registers.store64BigEndian(4, 0));
        assertThatIndexOutOfBoundsException().isThrownBy(() -> registers.store32BigEndian(LENGTH, 0));

        registers.close();
        registers.close();

        assertThatIllegalStateException().isThrownBy(() -> registers.store32BigEndian(0, 0));
    }

    private Mmio open(boolean emulated) {
        if (!emulated) {
            return Mmio.mapped(page, arena::close);
        }
        return Mmio.emulated(LENGTH, new RegisterSink() {
            @Override
            public void store32(long offset, int bytes) {
                device.putInt((int) offset, bytes);
            }

            @Override
            public void store64(long offset, long bytes) {
                device.putLong((int) offset, bytes);
            }
        }, arena::close);
    }
}
