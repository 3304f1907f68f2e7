package io.verbatim.qed;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbatim.Demand;
import io.verbatim.Plan;
import io.verbatim.Rdma;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The expected figures were worked out by hand from Linux 6.12's qed_cxt.c. */
class PlanTest {
    @ParameterizedTest
    @ValueSource(strings = {"roce", "rdma"})
    void roceRoundsUpToWholeLines(String personality) {
        Plan plan = plan(8192, "qed.personality=" + personality);

        assertThat(plan.maxQueuePairs()).isEqualTo(8568);
        assertThat(plan.figures()).containsEntry("connections", 17_136L).containsEntry("firstConnection", 0L)
                .containsEntry("maxCompletionQueues", 17_136L).containsEntry("iltLines", 999L);
        assertThat(table(plan)).startsWith("connections (CDUC) 17536 22446080 344", "tasks (CDUT) 131071 41942720 643",
                "searcher (SRC) 256 16384 1", "timers (TM) 17152 68608 2",
                "shared receive queues (TSDM) 9102 582528 9", "searcher's second table 256 16384 0");
    }

    @Test
    void iwarpReservesConnectionsAndPaysForTheSearcher() {
        Plan plan = plan(8192, "qed.personality=iwarp");

        assertThat(plan.maxQueuePairs()).isEqualTo(7936);
        assertThat(plan.figures()).containsEntry("connections", 8192L).containsEntry("firstConnection", 400L)
                .containsEntry("maxCompletionQueues", 7936L).containsEntry("iltLines", 838L);
        assertThat(table(plan)).startsWith("connections (CDUC) 8592 10997760 169", "tasks (CDUT) 131071 41942720 643",
                "searcher (SRC) 16384 1048576 16", "timers (TM) 8704 34816 1",
                "shared receive queues (TSDM) 9102 582528 9", "searcher's second table 8448 540672 0");
        assertThat(plan.pools().getFirst()).hasToString("connection ids: 8192 of 8192");
    }

    @ParameterizedTest
    @CsvSource({"roce, 1, 408", "roce, 408, 408", "roce, 409, 816", "roce, 32768, 32768", "roce, 2147483647, 32768",
            "iwarp, 1, 0", "iwarp, 256, 0", "iwarp, 257, 16", "iwarp, 65536, 65280", "iwarp, 2147483647, 65280"})
    void roundsAndCaps(String personality, int asked, long granted) {
        assertThat(plan(asked, "qed.personality=" + personality).maxQueuePairs()).isEqualTo(granted);
    }

    @Test
    void overBudgetGivesUpRegionsAndNeverQueuePairs() {
        Plan plan = plan(8192, "qed.ilt-lines=989");

        assertThat(plan.maxQueuePairs()).isEqualTo(8568);
        assertThat(plan.figures()).containsEntry("iltLines", 989L).containsEntry("maxRegions", 131_070L - 10 * 204);
    }

    @Test
    void aBudgetThatNothingFitsNamesThePool() {
        assertThat(plan(8192, "qed.ilt-lines=357").figures()).containsEntry("maxRegions", 102L);
        assertThatThrownBy(() -> plan(8192, "qed.ilt-lines=356")).hasMessageContaining("\"ILT lines\" is too small");
    }

    @Test
    void refusesRingsThatTheKernelWould() {
        assertThatThrownBy(() -> Rdma.plan(Emulated.configuration("qed.personality=iwarp"),
                Demand.ofQueuePairs(1).withDepths(21_846, 1))).hasMessageContaining("at most 21845");
    }

    private static Plan plan(int queuePairs, String option) {
        return Rdma.plan(Emulated.configuration(option), Demand.ofQueuePairs(queuePairs));
    }

    private static List<String> table(Plan plan) {
        return plan.memory().stream().map(row -> row.name() + " " + row.count() + " " + row.bytes() + " " + row.pages())
                .toList();
    }
}
