package io.verbatim.hns.model;

import java.util.concurrent.atomic.LongAdder;

/** What an emulated adapter has seen, over all its contexts. */
final class Counters {
    final LongAdder sendDoorbells = new LongAdder();
    final LongAdder directWqes = new LongAdder();
    final LongAdder inlineReceives = new LongAdder();
    final LongAdder flushCommands = new LongAdder();
}
