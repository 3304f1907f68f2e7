package io.verbatim.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TimerCodesTest {
    /** The values are those of Linux's ib_rnr_timeout. */
    @ParameterizedTest
    @CsvSource({"0,655360", "1,10", "2,20", "3,30", "4,40", "5,60", "12,640", "13,960", "30,327680", "31,491520"})
    void rnrCodesHaveTheirDelays(int code, long micros) {
        Duration delay = Duration.ofNanos(micros * 1000);

        assertThat(TimerCodes.rnrDelay(code)).isEqualTo(delay);
        assertThat(TimerCodes.rnrDelayCode(delay)).isEqualTo(code);
    }

    @Test
    void timeoutsRoundUpAndNeverBecomeInfinite() {
        assertThat(TimerCodes.ackTimeoutCode(Duration.ofMillis(67))).isEqualTo(14);
        assertThat(TimerCodes.ackTimeoutCode(Duration.ofMillis(68))).isEqualTo(15);
        assertThat(TimerCodes.ackTimeoutCode(Duration.ofNanos(1))).isEqualTo(1);
        assertThat(TimerCodes.ackTimeoutCode(Duration.ofDays(1))).isEqualTo(31);
    }
}
