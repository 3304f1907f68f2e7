package io.verbatim.netty;

/**
 * What a spinning loop does between two polls. A late answer may be waiting for this very core, so it yields. But a
 * busy stranger keeps a yielded core for a whole time slice, so after meeting one it does not yield for a while.
 */
final class SpinPause {
    private static final long LATE_NANOS = 5_000;
    private static final long STRANGER_NANOS = 500_000;
    private static final long NO_YIELD_NANOS = 1_000_000_000;

    private long yieldFrom = System.nanoTime();

    @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on the yield.
    void once(long now, long waited) {
        if (waited < LATE_NANOS || now - yieldFrom < 0) {
            Thread.onSpinWait();
            return;
        }
        Thread.yield();
        if (System.nanoTime() - now > STRANGER_NANOS) {
            yieldFrom = now + NO_YIELD_NANOS;
        }
    }
}
