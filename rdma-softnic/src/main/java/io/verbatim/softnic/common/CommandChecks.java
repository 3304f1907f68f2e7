package io.verbatim.softnic.common;

import io.verbatim.VerbsException;
import io.verbatim.softnic.model.AdapterContext;
import io.verbatim.spi.linux.Errno;
import java.lang.foreign.MemorySegment;

/** Refuses one command as a vendor's kernel driver would. A model may add the checks that its commands share. */
public class CommandChecks {
    /** The unit in which kernel drivers give an adapter its rings. */
    public static final int PAGE_SIZE = 4096;

    private final AdapterContext context;
    private final String action;

    /** @param action follows "Cannot", such as "create a queue pair" */
    public CommandChecks(AdapterContext context, String action) {
        this.context = context;
        this.action = action;
    }

    public final VerbsException refusal(int errno, String why) {
        return context.refusal(errno, action, why);
    }

    public final void require(boolean holds, int errno, String otherwise) {
        if (!holds) {
            throw refusal(errno, otherwise);
        }
    }

    /** Refuses with EINVAL. */
    public final void require(boolean holds, String otherwise) {
        require(holds, Errno.EINVAL, otherwise);
    }

    /** Like {@link AdapterContext#pin}, for memory whose address the adapter keeps in units of {@code alignment}. */
    public final MemorySegment pin(String what, long address, long length, int alignment) {
        require(address % alignment == 0,
                what + (alignment == PAGE_SIZE
                        ? " does not start a page"
                        : " is not aligned to " + alignment + " bytes"));
        return context.pin(what, address, length);
    }
}
