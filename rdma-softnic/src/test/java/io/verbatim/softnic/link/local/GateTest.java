package io.verbatim.softnic.link.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(value = 2, unit = TimeUnit.MINUTES)
class GateTest {
    private final Arena file = Arena.ofShared();
    private final Gates owner = new Gates(() -> false);
    private final Gates peer = new Gates(() -> false);

    GateTest() {
        MemorySegment table = file.allocate(Gate.TABLE_BYTES, Long.BYTES);
        owner.attach(table, MemorySegment.NULL);
        peer.attach(MemorySegment.NULL, table);
    }

    private Gate open() {
        return Objects.requireNonNull(owner.open());
    }

    private Gate peersViewOf(Gate gate) {
        return peer.peers(gate.slot, gate.token);
    }

    @Test
    void aPeerThatStaysInsideHoldsTheOwnerUpOnlyUntilTheDeadlineAndCostsItTheSlot() {
        Gate gate = open();
        Gate view = peersViewOf(gate);
        assertThat(view.enter()).isTrue();

        assertThat(gate.shut(System.nanoTime())).isFalse();
        owner.shut(gate);

        assertThat(open().slot).isNotEqualTo(gate.slot);
        view.leave();
        assertThat(view.enter()).isFalse();
    }

    @Test
    void shuttingWaitsForThePeerToLeaveOrForTheFileToGo() throws Exception {
        for (boolean leaves : List.of(true, false)) {
            Gate gate = open();
            Gate view = peersViewOf(gate);
            assertThat(view.enter()).isTrue();
            CompletableFuture<Boolean> left = new CompletableFuture<>();
            Thread shutter = Thread.ofPlatform()
                    .start(() -> left.complete(gate.shut(System.nanoTime() + TimeUnit.MINUTES.toNanos(1))));
            while (shutter.getState() != Thread.State.TIMED_WAITING) {
                assertThat(left).isNotDone();
                Thread.onSpinWait();
            }

            if (leaves) {
                view.leave();
            } else {
                file.close();
            }

            assertThat(left.get()).isTrue();
        }
    }

    @Test
    void anOldGateNeitherOpensNorShutsTheNextInItsSlot() {
        Gate old = open();
        owner.shut(old);
        Gate next = open();
        assertThat(next.slot).isEqualTo(old.slot);

        assertThat(peersViewOf(old).enter()).isFalse();
        owner.shut(old);

        assertThat(peersViewOf(next).enter()).isTrue();
    }

    @Test
    void eachSlotIsAGateOfItsOwnAndThenThereAreNoMore() {
        List<Gate> all = Stream.generate(this::open).limit(Gate.SLOTS).toList();

        assertThat(owner.open()).isNull();
        assertThat(all.stream().filter(gate -> peersViewOf(gate).enter()).count()).isEqualTo(Gate.SLOTS);
    }

    @ParameterizedTest
    @ValueSource(ints = {-1, Gate.SLOTS})
    void aSlotOutsideTheTableIsAFault(int slot) {
        assertThatExceptionOfType(PeerFault.class).isThrownBy(() -> peer.peers(slot, 1));
    }
}
