package io.verbatim.oracle;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbatim.oracle.judge.Example;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class RecordedTracesTest {
    static Stream<Example> examples() {
        return Examples.all().stream().filter(example -> example.device().type().hasDriver());
    }

    @ParameterizedTest
    @MethodSource("examples")
    void theJavaDriverDoesWhatTheStockDriverDid(Example example) {
        assertThat(example.firstDifference().orElse("")).isEmpty();
    }
}
