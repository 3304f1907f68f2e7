package io.verbatim.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbatim.VerbsException;
import io.verbatim.oracle.kernel.DeviceType;
import io.verbatim.oracle.vendor.Devices;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class WriteLoopTest {
    static Stream<DeviceType> devices() {
        return Devices.withDrivers().stream().filter(type -> !type.iwarp());
    }

    @ParameterizedTest
    @MethodSource("devices")
    void everyRequestCompletesInOrderAcrossTheRingsEnds(DeviceType type) {
        for (int chain : List.of(1, 16)) {
            try (WriteLoop loop = new WriteLoop(type, chain == 1, chain)) {
                for (int i = 0; i < 5; i++) {
                    loop.writeCompletions();
                    loop.postAndPoll();
                }
                assertThat(loop.completed()).isEqualTo(5 * WriteLoop.BATCH);
            }
        }
    }

    @ParameterizedTest
    @MethodSource("devices")
    void aBatchThatDoesNotCompleteIsAnErrorAndNoFigure(DeviceType type) {
        try (WriteLoop loop = new WriteLoop(type, false, 1)) {
            assertThatThrownBy(loop::postAndPoll).isInstanceOf(VerbsException.class);
        }
    }
}
