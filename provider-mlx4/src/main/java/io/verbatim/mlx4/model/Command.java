package io.verbatim.mlx4.model;

import io.verbatim.mlx4.abi.QueueAbi;
import io.verbatim.softnic.model.AdapterContext;
import io.verbatim.spi.linux.Errno;
import io.verbatim.uverbs.VendorData;
import java.lang.foreign.MemorySegment;

/** The checks of one command. {@code action} is like "create a queue pair". */
record Command(AdapterContext context, String action, VendorData data) {
    static final int PAGE_SIZE = 4096;

    void require(boolean holds, int errno, String otherwise) {
        if (!holds) {
            throw context.refusal(errno, action, otherwise);
        }
    }

    void require(boolean holds, String otherwise) {
        require(holds, Errno.EINVAL, otherwise);
    }

    /** Linux copies whole structs, whatever lengths the command gives. */
    Command requireSizes(int request, int reply) {
        require(data.request().byteSize() >= request && data.reply().byteSize() >= reply, Errno.EFAULT,
                "it needs a private request of %d bytes and room for a reply of %d".formatted(request, reply));
        return this;
    }

    /** Linux gives the adapter the buffer's pages, and no offset into the first. */
    MemorySegment pinBuffer(long length) {
        long address = QueueAbi.BUFFER.getLong(data.request());
        require(address % PAGE_SIZE == 0, "its buffer does not start a page");
        return context.pin("the queue's buffer", address, length);
    }

    MemorySegment pinRecord(int length) {
        long address = QueueAbi.DOORBELL_RECORD.getLong(data.request());
        require(address % length == 0, "its doorbell record is not aligned to " + length + " bytes");
        return context.pin("the doorbell record", address, length);
    }
}
