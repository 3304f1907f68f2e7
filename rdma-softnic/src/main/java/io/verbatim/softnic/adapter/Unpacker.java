package io.verbatim.softnic.adapter;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * A responder's short way for {@link PackedSends}. It stops at the first send that is damaged, or that does not simply
 * fit a receive, and reports nothing: the general way judges that one. The responder's lock guards it.
 */
final class Unpacker {
    private final PlainReceives receives;
    private final SoftCompletionQueue completions;
    private final @Nullable SoftSharedQueue shared;
    private final SoftDomain domain;
    private final Accessors.Accessor accessor;

    Unpacker(SoftQueuePair queuePair, PlainReceives receives, Accessors.Accessor accessor) {
        this.receives = receives;
        this.accessor = accessor;
        completions = queuePair.parts.receiveCompletions();
        shared = queuePair.parts.sharedReceives();
        domain = queuePair.receiveDomain();
    }

    /** Returns how many of the sends, which lie from {@code start} to {@code end}, have been received. */
    int receive(MemorySegment pack, long start, long end, int sends) {
        synchronized (completions) {
            if (completions.hasOverrun()) {
                return 0;
            }
            if (shared == null) {
                return place(pack, start, end, sends);
            }
            synchronized (shared) {
                int placed = place(pack, start, end, sends);
                if (placed > 0) {
                    shared.checkLimit();
                }
                return placed;
            }
        }
    }

    private int place(MemorySegment pack, long start, long end, int sends) {
        int most = Math.min(sends, receives.ready());
        int solicitedEnd = 0;
        int index = 0;
        SoftRegion region = null;
        for (long at = start; index < most && at < end; index++) {
            long word = pack.get(JAVA_LONG_UNALIGNED, at);
            int length = PackedSends.length(word);
            if (!PackedSends.isValid(word, end - at) || length > receives.length(index)) {
                break;
            }
            long address = receives.address(index);
            int key = receives.key(index);
            if (region == null || region.key != key) {
                region = accessor.plainRegion(domain, key, address, length);
            }
            if (region == null || !region.isWritable() || !region.contains(address, length)
                    || !copy(pack, at + PackedSends.WORD_BYTES, region.memory, address - region.start, length)) {
                break;
            }
            receives.fill(index, length, PackedSends.hasImmediate(word), PackedSends.immediate(word));
            if (PackedSends.isSolicited(word)) {
                solicitedEnd = index + 1;
            }
            at += PackedSends.bytesFor(length);
        }
        if (index > 0) {
            receives.complete(index);
            completions.added(index, solicitedEnd);
        }
        return index;
    }

    private static boolean copy(MemorySegment pack, long from, MemorySegment target, long to, int bytes) {
        if (bytes != Long.BYTES) {
            return Buffers.tryCopy(pack, from, target, to, bytes);
        }
        try { // A word, such as a flag or a counter, needs no call.
            target.set(JAVA_LONG_UNALIGNED, to, pack.get(JAVA_LONG_UNALIGNED, from));
            return true;
        } catch (IllegalStateException gone) {
            return false;
        }
    }
}
