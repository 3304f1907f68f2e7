package io.verbatim.hns.model;

import io.verbatim.hns.abi.ContextAbi;
import io.verbatim.softnic.model.AdapterContext;
import io.verbatim.uverbs.driver.NumberTable;

/** What the objects of one context work with. Its doorbell reaches only the queues in its own tables. */
final class Host {
    final Variant variant;
    final Counters counters;
    final AdapterContext context;
    /** Flags of {@link ContextAbi}. */
    final int granted;
    final NumberTable<KernelQueuePair> queuePairs = new NumberTable<>();
    final NumberTable<CompletionRing> completionRings = new NumberTable<>();
    final NumberTable<SharedRing> sharedRings = new NumberTable<>();

    Host(Variant variant, Counters counters, AdapterContext context, int granted) {
        this.variant = variant;
        this.counters = counters;
        this.context = context;
        this.granted = granted;
    }

    boolean has(int flag) {
        return (granted & flag) != 0;
    }

    /** The checks of one command, such as "create a queue pair". */
    Command command(String action) {
        return new Command(context, action);
    }
}
