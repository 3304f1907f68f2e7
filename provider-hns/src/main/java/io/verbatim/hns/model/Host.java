package io.verbatim.hns.model;

import io.verbatim.hns.abi.ContextAbi;
import io.verbatim.hns.abi.QueuePairBuffer;
import io.verbatim.hns.layout.Doorbell;
import io.verbatim.softnic.model.AdapterContext;
import io.verbatim.spi.linux.Errno;
import io.verbatim.uverbs.driver.NumberTable;
import io.verbatim.uverbs.driver.Sizes;
import java.lang.foreign.MemorySegment;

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

    /** Refuses the command with EINVAL unless the rule holds. */
    void require(boolean holds, String action, String otherwise) {
        if (!holds) {
            throw context.refusal(Errno.EINVAL, action, otherwise);
        }
    }

    /** Linux gives the adapter a ring's whole pages, and no offset into the first. */
    MemorySegment pinRing(String what, long address, long length) {
        require(address % QueuePairBuffer.PAGE_SIZE == 0, "pin " + what, "it does not start a page");
        return context.pin(what, address, Sizes.align(length, QueuePairBuffer.PAGE_SIZE));
    }

    MemorySegment pinRecord(String what, long address) {
        require(address % Doorbell.RECORD_SIZE == 0, "pin " + what, "it is not aligned to 4 bytes");
        return context.pin(what, address, Doorbell.RECORD_SIZE);
    }
}
