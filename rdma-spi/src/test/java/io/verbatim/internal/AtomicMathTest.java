package io.verbatim.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class AtomicMathTest {
    @Test
    void maskedAddAgreesWithABitSerialAdder() {
        SplittableRandom random = new SplittableRandom(1);
        for (int round = 0; round < 2000; round++) {
            long old = random.nextLong();
            long add = random.nextLong();
            long boundaries = random.longs(3).reduce(-1, (a, b) -> a & b);
            long sum = 0;
            long carry = 0;
            for (int bit = 0; bit < Long.SIZE; bit++) {
                long column = (old >>> bit & 1) + (add >>> bit & 1) + carry;
                sum |= (column & 1) << bit;
                carry = (boundaries >>> bit & 1) == 1 ? 0 : column >> 1;
            }

            assertThat(AtomicMath.maskedAdd(old, add, boundaries)).isEqualTo(sum);
        }
    }
}
