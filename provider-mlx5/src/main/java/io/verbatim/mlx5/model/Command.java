package io.verbatim.mlx5.model;

import io.verbatim.mlx5.layout.DoorbellRecord;
import io.verbatim.mlx5.layout.Wqe;
import io.verbatim.softnic.common.CommandChecks;
import io.verbatim.softnic.model.AdapterContext;
import io.verbatim.spi.linux.Errno;
import io.verbatim.uverbs.IoctlMethod;
import java.lang.foreign.MemorySegment;

/** The checks that mlx5's commands share. */
final class Command extends CommandChecks {
    Command(AdapterContext context, String action) {
        super(context, action);
    }

    /** A mandatory attribute of an ioctl method, of at least this many bytes. */
    MemorySegment attribute(IoctlMethod method, int id, IoctlMethod.Kind kind, int bytes) {
        IoctlMethod.Attribute attribute = method.attribute(id);
        if (attribute == null || attribute.kind() != kind || attribute.bytes().byteSize() < bytes) {
            throw refusal(Errno.EINVAL, "it needs attribute %#x as %s of %d bytes".formatted(id, kind, bytes));
        }
        return attribute.bytes();
    }

    /** The adapter's contexts give a ring's place in its page in units of 64 bytes. */
    MemorySegment pinRing(String what, long address, long length) {
        return pin(what, address, length, Wqe.BLOCK_SIZE);
    }

    MemorySegment pinRecord(long address, int length) {
        return pin("the doorbell record", address, length, DoorbellRecord.SIZE);
    }
}
