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
        for (long at = start; index < most && at < end; index++) {
            long word = pack.get(JAVA_LONG_UNALIGNED, at);
            int length = PackedSends.length(word);
            if (!PackedSends.isValid(word, end - at) || length > receives.length(index)) {
                break;
            }
            long address = receives.address(index);
            SoftRegion region = accessor.plainRegion(domain, receives.key(index), address, length);
            if (region == null || !region.isWritable() || !Buffers.tryCopy(pack, at + PackedSends.WORD_BYTES,
                    region.memory, address - region.start, length)) {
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
}
