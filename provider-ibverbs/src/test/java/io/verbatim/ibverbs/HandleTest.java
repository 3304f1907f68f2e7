package io.verbatim.ibverbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbatim.VerbsException;
import io.verbatim.spi.linux.Errno;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class HandleTest {
    private final List<Long> freed = new CopyOnWriteArrayList<>();
    private long answer;

    @Test
    void freesOnceAndRefusesUseAfterwards() {
        Handle handle = handle(1);

        handle.close();
        handle.close();

        assertThat(freed).containsExactly(1L);
        assertThatThrownBy(handle::pin).isInstanceOf(VerbsException.class).hasMessageContaining("closed");
    }

    @Test
    void closeWaitsForACallInProgressAndAdmitsNoOther() throws InterruptedException {
        Handle handle = handle(1);
        handle.pin();

        Thread closer = Thread.ofPlatform().start(handle::close);
        while (closer.getState() != Thread.State.TIMED_WAITING) {
            assertThat(closer.join(Duration.ofMillis(1))).isFalse();
        }

        assertThatThrownBy(handle::pin).hasMessageContaining("closed");
        assertThat(freed).isEmpty();
        handle.unpin();
        closer.join();
        assertThat(freed).containsExactly(1L);
    }

    @Test
    void aParentOutlivesItsChildren() {
        Handle parent = handle(1);
        Handle child = handle(2, parent);

        parent.close();
        assertThat(freed).isEmpty();
        assertThatThrownBy(parent::pin).hasMessageContaining("closed");
        child.close();

        assertThat(freed).containsExactly(2L, 1L);
    }

    @Test
    void staysOpenWhenTheKernelRefuses() {
        Handle handle = handle(1);
        answer = -Errno.EBUSY;

        assertThatThrownBy(handle::close).hasMessageContaining("close an object (EBUSY)");

        assertThat(handle.pin()).isEqualTo(1);
    }

    @Test
    void closesQuietlyAfterTheDeviceWasRemoved() {
        Handle parent = handle(1);
        Handle child = handle(2, parent);
        answer = -Errno.EIO;

        child.close();
        parent.close();

        assertThat(freed).containsExactly(2L, 1L);
    }

    private Handle handle(long address, Handle... parents) {
        return new Handle("an object", address, pointer -> {
            freed.add(pointer);
            return answer;
        }, List.of(parents));
    }
}
