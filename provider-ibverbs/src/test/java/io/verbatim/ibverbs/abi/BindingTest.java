package io.verbatim.ibverbs.abi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.spi.linux.Errno;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BindingTest {
    @ParameterizedTest
    @CsvSource({"POINTER, 0x7f0000001000, 22, 0x7f0000001000", "POINTER, 0, 12, -12", "POINTER, 0, 0, -22",
            "COUNT_OR_MINUS_ONE, 0xffffffff, 11, -11", "COUNT_OR_MINUS_ONE, 0x1234500000003, 11, 3",
            "ZERO_OR_ERRNO, 0x100000000, 5, 0", "ZERO_OR_ERRNO, 16, 5, -16", "ZERO_OR_ERRNO, -16, 5, -16",
            "ZERO_OR_ERRNO, -1, 5, -5", "LONG_COUNT_OR_NEGATIVE, -61, 5, -61", "NOTHING, -1, 5, 0"})
    void everyWayOfFailingBecomesANegatedErrno(Returns returns, long register, int errno, long expected) {
        assertThat(returns.normalize(register, errno)).isEqualTo(expected);
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void capturesTheErrnoOfARealCall() {
        MemorySegment close = Library.C.load().findOrThrow(Call.CLOSE.symbol());

        assertThat(Downcalls.control(close, Call.CLOSE.returns, -1)).isEqualTo(-Errno.EBADF);
    }

    @Test
    void anAbsentLibraryIsUnavailableAndNamesItsPackage() {
        assertThatThrownBy(() -> Library.load("libverbatim-absent.so.1", "absent1", "absent"))
                .hasMessageContainingAll("libverbatim-absent.so.1", "Install absent1")
                .isInstanceOfSatisfying(VerbsException.class,
                        failure -> assertThat(failure.reason()).isEqualTo(Reason.UNAVAILABLE));
    }
}
