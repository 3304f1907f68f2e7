package io.verbatim.mlx4.model;

import io.verbatim.mlx4.abi.QueueAbi;
import io.verbatim.softnic.common.CommandChecks;
import io.verbatim.softnic.model.AdapterContext;
import io.verbatim.spi.linux.Errno;
import io.verbatim.uverbs.VendorData;
import java.lang.foreign.MemorySegment;

/** The checks that mlx4's commands share. */
final class Command extends CommandChecks {
    private final VendorData data;

    Command(AdapterContext context, String action, VendorData data) {
        super(context, action);
        this.data = data;
    }

    MemorySegment request() {
        return data.request();
    }

    /** Linux copies whole structs, whatever lengths the command gives. */
    Command requireSizes(int request, int reply) {
        require(data.request().byteSize() >= request && data.reply().byteSize() >= reply, Errno.EFAULT,
                "it needs a private request of %d bytes and room for a reply of %d".formatted(request, reply));
        return this;
    }

    /** Linux gives the adapter the buffer's pages, and no offset into the first. */
    MemorySegment pinBuffer(long length) {
        return pin("the queue's buffer", QueueAbi.BUFFER.getLong(request()), length, PAGE_SIZE);
    }

    MemorySegment pinRecord(int length) {
        return pin("the doorbell record", QueueAbi.DOORBELL_RECORD.getLong(request()), length, length);
    }
}
