package io.verbatim.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class StockFiguresTest {
    private final StockFigures figures = new StockFigures(List.of("device hip08 ethernet=0x1",
            "hip08      locking=default api=post_send chain=1  ns/request min=40.0 median=52.5",
            "hip08      locking=default api=wr        chain=1  ns/request min=45.0 median=49.0",
            "hip08      locking=default api=post_send chain=16 ns/request min=20.0 median=21.0",
            "hip08      locking=single  api=post_send chain=1  ns/request min=38.0 median=39.0",
            "hip08      locking=single  api=wr        not offered"));

    @Test
    void takesTheBetterInterfaceAtEqualLocking() {
        assertThat(figures.nanos("default", 1)).isEqualTo(49.0);
        assertThat(figures.nanos("single", 1)).isEqualTo(39.0);
    }

    @Test
    void fallsBackOnTheLockedFigureAndSaysSo() {
        assertThat(figures.nanos("single", 16)).isEqualTo(21.0);
        assertThat(figures.lockingFor("single", 16)).isEqualTo("default");
    }

    @Test
    void theMedianIgnoresOutliers() {
        assertThat(Compare.median(List.of(900.0, 1.0, 3.0, 2.0, 4.0))).isEqualTo(3.0);
    }
}
