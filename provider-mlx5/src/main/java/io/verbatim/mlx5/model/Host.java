package io.verbatim.mlx5.model;

import io.verbatim.mlx5.layout.DoorbellRecord;
import io.verbatim.mlx5.layout.Wqe;
import io.verbatim.softnic.model.AdapterContext;
import io.verbatim.spi.linux.Errno;
import io.verbatim.uverbs.IoctlMethod;
import java.lang.foreign.MemorySegment;

/** What the objects of one context work with: the adapter, and the process's memory. */
record Host(Variant variant, Chip chip, AdapterContext context) {
    /** The checks of one command, such as "create a queue pair". */
    Command command(String action) {
        return new Command(context, action);
    }

    record Command(AdapterContext context, String action) {
        void require(boolean holds, int errno, String otherwise) {
            if (!holds) {
                throw context.refusal(errno, action, otherwise);
            }
        }

        void require(boolean holds, String otherwise) {
            require(holds, Errno.EINVAL, otherwise);
        }

        /** A mandatory attribute of an ioctl method, of at least this many bytes. */
        MemorySegment attribute(IoctlMethod method, int id, IoctlMethod.Kind kind, int bytes) {
            IoctlMethod.Attribute attribute = method.attribute(id);
            if (attribute == null || attribute.kind() != kind || attribute.bytes().byteSize() < bytes) {
                throw context.refusal(Errno.EINVAL, action,
                        "it needs attribute %#x as %s of %d bytes".formatted(id, kind, bytes));
            }
            return attribute.bytes();
        }

        /** The adapter's contexts give a ring's place in its page in units of 64 bytes. */
        MemorySegment pinRing(String what, long address, long length) {
            require(address % Wqe.BLOCK_SIZE == 0, what + " is not aligned to 64 bytes");
            return context.pin(what, address, length);
        }

        MemorySegment pinRecord(long address, int length) {
            require(address % DoorbellRecord.SIZE == 0, "the doorbell record is not aligned to 8 bytes");
            return context.pin("the doorbell record", address, length);
        }
    }
}
