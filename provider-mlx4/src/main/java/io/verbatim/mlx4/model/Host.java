package io.verbatim.mlx4.model;

import io.verbatim.softnic.model.AdapterContext;
import io.verbatim.softnic.model.DeviceFault;
import io.verbatim.uverbs.driver.NumberTable;

/** What the objects of one context work with. Its doorbell pages reach only the queues in its own tables. */
record Host(Variant variant, Counters counters, AdapterContext context, NumberTable<KernelQueuePair> queuePairs,
        NumberTable<CompletionRing> completionRings) {
    Host(Variant variant, Counters counters, AdapterContext context) {
        this(variant, counters, context, new NumberTable<>(), new NumberTable<>());
    }

    KernelQueuePair queuePair(int number) {
        KernelQueuePair queuePair = queuePairs.get(number);
        if (queuePair == null) {
            throw new DeviceFault("A doorbell names queue pair %#x, which is not of its context".formatted(number));
        }
        return queuePair;
    }
}
