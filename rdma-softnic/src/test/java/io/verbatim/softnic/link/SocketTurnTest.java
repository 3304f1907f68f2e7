package io.verbatim.softnic.link;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 1, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class SocketTurnTest {
    private final SocketTurn turn = new SocketTurn();

    @Test
    void theLinksThreadComesBackWhenPollersStopWithoutAWord() {
        spinAWhile();

        turn.standBy();

        assertThat(turn.isLeftToPollers()).isFalse();
        assertThat(turn.tryTake()).isFalse();
    }

    @Test
    void aRecallWaitsForThePollerThatHasTheTurnAndAdmitsNoOther() {
        Thread link = standByUntilTaken();

        turn.recall();

        assertThat(link.isAlive()).isTrue();
        assertThat(turn.tryTake()).isFalse();
        turn.release();
        while (link.isAlive()) {
            assertThat(turn.tryTake()).isFalse();
        }
        assertThat(turn.isLeftToPollers()).isFalse();
    }

    @Test
    void aRecallJustBeforeAStandByIsNotLost() {
        turn.recall();
        spinAWhile();

        Thread link = Thread.ofPlatform().start(turn::standBy);

        while (link.isAlive()) {
            assertThat(turn.tryTake()).isFalse();
        }
    }

    /** On a loaded machine this thread may miss a whole stand-by, so it tries again. */
    private Thread standByUntilTaken() {
        while (true) {
            spinAWhile();
            Thread link = Thread.ofPlatform().start(turn::standBy);
            while (link.isAlive()) {
                if (turn.tryTake()) {
                    return link;
                }
            }
        }
    }

    private void spinAWhile() {
        for (int i = 0; i < 100; i++) {
            assertThat(turn.tryTake()).isFalse();
        }
    }
}
