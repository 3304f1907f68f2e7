package io.verbatim.hns.model;

import io.verbatim.hns.abi.QueuePairBuffer;
import io.verbatim.hns.layout.Doorbell;
import io.verbatim.softnic.common.CommandChecks;
import io.verbatim.softnic.model.AdapterContext;
import io.verbatim.uverbs.driver.Sizes;
import java.lang.foreign.MemorySegment;

/** The checks that hns's commands share. */
final class Command extends CommandChecks {
    Command(AdapterContext context, String action) {
        super(context, action);
    }

    /** Linux gives the adapter a ring's whole pages, and no offset into the first. */
    MemorySegment pinRing(String what, long address, long length) {
        return pin(what, address, Sizes.align(length, QueuePairBuffer.PAGE_SIZE), QueuePairBuffer.PAGE_SIZE);
    }

    MemorySegment pinRecord(String what, long address) {
        return pin(what, address, Doorbell.RECORD_SIZE, Doorbell.RECORD_SIZE);
    }
}
