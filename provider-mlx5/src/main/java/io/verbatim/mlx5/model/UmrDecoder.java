package io.verbatim.mlx5.model;

import io.verbatim.Access;
import io.verbatim.Operation;
import io.verbatim.mlx5.layout.ControlSegment;
import io.verbatim.mlx5.layout.KeyContextSegment;
import io.verbatim.mlx5.layout.UmrControlSegment;
import io.verbatim.mlx5.layout.Wqe;
import io.verbatim.softnic.model.SendDescriptor;
import io.verbatim.uverbs.layout.ScatterList;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Reads the UMR WQEs that bind or invalidate a memory window. */
final class UmrDecoder {
    private UmrDecoder() {
    }

    /** Returns the rule that the WQE breaks, or null. */
    static @Nullable String decode(MemorySegment ring, long start, long head, SendDescriptor send) {
        int key = ControlSegment.immediate(ring, start);
        long control = start + ControlSegment.SIZE;
        long context = wrap(ring, control + UmrControlSegment.SIZE);
        int size = ControlSegment.size(head);
        if (size == Wqe.INVALIDATE_SIZE && UmrControlSegment.isInvalidate(ring, control)
                && KeyContextSegment.isFree(ring, context)) {
            send.operation(Operation.LOCAL_INVALIDATE);
            send.keyToInvalidate(key);
            return null;
        }
        if (size != Wqe.BIND_SIZE || !UmrControlSegment.isBind(ring, control)
                || KeyContextSegment.isFree(ring, context)) {
            return "The model knows a UMR WQE only as the bind or the invalidation of a type 2 window";
        }
        long translation = wrap(ring, context + KeyContextSegment.SIZE);
        long address = ScatterList.address(ring, translation);
        long length = ScatterList.length(ring, translation);
        if (KeyContextSegment.queuePair(ring, context) != ControlSegment.queuePair(head)
                || KeyContextSegment.start(ring, context) != address
                || KeyContextSegment.length(ring, context) != length) {
            return "A bind's key context disagrees with its translation or its queue pair";
        }
        send.operation(Operation.BIND_WINDOW);
        send.bind((key & ~KeyContextSegment.TAG_MASK) | KeyContextSegment.tag(ring, context),
                ScatterList.key(ring, translation), address, length);
        int access = KeyContextSegment.access(ring, context);
        grantIf(access, KeyContextSegment.REMOTE_READ, Access.REMOTE_READ, send);
        grantIf(access, KeyContextSegment.REMOTE_WRITE, Access.REMOTE_WRITE, send);
        grantIf(access, KeyContextSegment.REMOTE_ATOMIC, Access.REMOTE_ATOMIC, send);
        return null;
    }

    private static void grantIf(int bits, int bit, Access access, SendDescriptor send) {
        if ((bits & bit) != 0) {
            send.grant(access);
        }
    }

    private static long wrap(MemorySegment ring, long at) {
        return at & (ring.byteSize() - 1);
    }
}
