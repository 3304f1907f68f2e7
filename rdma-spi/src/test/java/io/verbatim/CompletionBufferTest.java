package io.verbatim;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbatim.spi.CompletionQueueDriver;
import io.verbatim.spi.CompletionSink;
import org.junit.jupiter.api.Test;

class CompletionBufferTest {
    private static final class EmptyQueue implements CompletionQueueDriver {
        @Override
        public int capacity() {
            return 1;
        }

        @Override
        public int poll(CompletionSink sink, int limit) {
            return 0;
        }

        @Override
        public void arm(boolean solicitedOnly) {
        }

        @Override
        public void close() {
        }
    }

    /** Two threads that poll a queue without locks can leave it so. A negative count kept the poller looping. */
    @Test
    void anEntryTakenAfterARewindLeavesItEmpty() {
        CompletionBuffer buffer = new CompletionBuffer(false);
        buffer.entries()[0].discard();
        buffer.handOver(Completion::requireSuccess, buffer.entries(), 1);

        assertThat(buffer.fill(new EmptyQueue(), 1)).isZero();
        assertThat(buffer.size()).isZero();
    }
}
