package io.verbatim.hns.model;

import java.util.Map;
import java.util.concurrent.atomic.LongAdder;

/** What an emulated adapter has seen, over all its contexts. */
final class Counters {
    final LongAdder sendDoorbells = new LongAdder();
    final LongAdder directWqes = new LongAdder();
    final LongAdder inlineReceives = new LongAdder();
    final LongAdder flushCommands = new LongAdder();

    Map<String, Long> snapshot() {
        return Map.of("send_doorbells", sendDoorbells.sum(), "direct_wqes", directWqes.sum(),
                "inline_receives", inlineReceives.sum(), "flush_commands", flushCommands.sum());
    }
}
