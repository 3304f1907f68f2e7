package io.verbatim.mlx4.model;

import java.util.Map;
import java.util.concurrent.atomic.LongAdder;

/** What an emulated adapter has seen, over all its contexts. */
final class Counters {
    final LongAdder sendDoorbells = new LongAdder();
    final LongAdder blueFlameWqes = new LongAdder();
    final LongAdder paddingWqes = new LongAdder();
    /** Chunks that were carried out as prefetched, although the driver had changed them since. */
    final LongAdder staleChunks = new LongAdder();
    final LongAdder staleArms = new LongAdder();

    Map<String, Long> snapshot() {
        return Map.of("send_doorbells", sendDoorbells.sum(), "blue_flame_wqes", blueFlameWqes.sum(), "padding_wqes",
                paddingWqes.sum(), "stale_chunks", staleChunks.sum(), "stale_arms", staleArms.sum());
    }
}
