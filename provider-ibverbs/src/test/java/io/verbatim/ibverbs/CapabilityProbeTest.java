package io.verbatim.ibverbs;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CapabilityProbeTest {
    @ParameterizedTest
    @ValueSource(ints = {0, 1, 80, 511, 512, 828, 1023, 1024})
    void findsTheLargestSizeThatADriverTakes(int limit) {
        assertThat(CapabilityProbe.largest(1024, bytes -> bytes <= limit)).isEqualTo(limit);
    }
}
