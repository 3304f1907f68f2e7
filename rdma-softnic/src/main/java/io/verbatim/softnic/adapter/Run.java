package io.verbatim.softnic.adapter;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.verbatim.CompletionStatus;
import io.verbatim.Operation;
import io.verbatim.spi.SendWork;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * A batch that is being posted, from which {@link Channel#transmitRun} takes sends and writes of one buffer. The
 * requester's lock guards it.
 */
public final class Run {
    private final SoftDomain domain;
    private final Backlog backlog;
    private final Accessors.Accessor accessor;
    private SendWork[] batch = {};
    private int count;
    private int firstTicket;
    private boolean signalAll;
    private boolean plainWrites;
    private int taken;
    private int packBytes;
    private boolean packSignaled;
    private long packSequence;

    Run(SoftDomain domain, Backlog backlog, Accessors.Accessor accessor) {
        this.domain = domain;
        this.backlog = backlog;
        this.accessor = accessor;
    }

    /** @param plainWrites whether writes without an immediate belong in it */
    @SuppressWarnings("ReferenceEquality") // Storing the same reference again would cost a GC barrier.
    void begin(SendWork[] requests, int from, int count, int firstTicket, boolean signalAll, boolean plainWrites) {
        if (batch != requests) {
            batch = requests;
        }
        taken = from;
        this.count = count;
        this.firstTicket = firstTicket;
        this.signalAll = signalAll;
        this.plainWrites = plainWrites;
    }

    /** The index in the batch of the first request that the link has left. */
    int end() {
        return taken;
    }

    /** The first request that has not been taken; null at the end of the run. */
    public @Nullable SendWork next() {
        if (taken == count) {
            return null;
        }
        SendWork work = batch[taken];
        Operation operation = work.operation();
        boolean belongs = operation == Operation.SEND || operation.hasImmediate()
                || (operation == Operation.WRITE && plainWrites);
        return belongs && work.bufferCount() == 1 && !work.fenced() ? work : null;
    }

    /**
     * Takes sends from {@link #next} on, and writes them as {@link PackedSends}.
     *
     * @param pack has {@link PackedSends#LARGEST_BYTES}
     * @return how many; 0 ends the run
     */
    public int pack(MemorySegment pack) {
        SendWork[] requests = batch;
        SendLog log = backlog.log;
        int first = taken;
        int stop = Math.min(count, first + PackedSends.MOST_SENDS);
        int index = first;
        int bytes = 0;
        boolean anySignaled = false;
        try {
            for (; index < stop && bytes <= PackedSends.FULL_BYTES; index++) {
                SendWork work = requests[index];
                if (work.bufferCount() != 1 || work.fenced() || !PackedSends.takes(work.operation(), work.length(0))) {
                    break;
                }
                int length = work.length(0);
                long word = PackedSends.word(work.operation(), length, work.solicited(), work.immediate());
                boolean signaled = signalAll || work.signaled();
                long data = (long) bytes + PackedSends.WORD_BYTES;
                pack.set(JAVA_LONG_UNALIGNED, bytes, word);
                if (work.inline()) {
                    work.copyInline(0, 0, pack, data, length);
                    log.addInline(word, signaled, firstTicket + index, pack, data);
                } else if (copyBuffer(work, pack, data)) {
                    log.add(word, signaled, firstTicket + index, work.address(0), work.key(0));
                } else {
                    break;
                }
                anySignaled |= signaled;
                bytes += PackedSends.bytesFor(length);
            }
        } catch (IllegalStateException | InternalError gone) {
            count = index;
        }
        if (index == first) {
            count = first;
        }
        taken = index;
        packBytes = bytes;
        packSignaled = anySignaled;
        packSequence = backlog.startLogged(index - first);
        return index - first;
    }

    public int packBytes() {
        return packBytes;
    }

    public boolean isPackSignaled() {
        return packSignaled;
    }

    /** The {@link SendEntry#sequence} of the pack's first send. */
    public long packSequence() {
        return packSequence;
    }

    /**
     * Takes {@link #next} as if it had been offered to {@link Channel#transmit}, and copies its data.
     *
     * @return null if it is left to the general way, which ends the run
     */
    public @Nullable SendEntry take(SendWork work, MemorySegment target, long at) {
        SendEntry request = backlog.blank();
        request.operation(work.operation());
        request.flags(signalAll || work.signaled(), work.solicited(), false);
        request.tag(firstTicket + (long) taken);
        request.remote(work.remoteAddress(), work.remoteKey());
        request.immediate(work.immediate());
        request.message.length = work.length(0);
        if (!copy(work, request, target, at)) {
            count = taken;
            return null;
        }
        taken++;
        backlog.appendSent(request);
        return request;
    }

    /** The entry gets what a retry would need. */
    private boolean copy(SendWork work, SendEntry request, MemorySegment target, long at) {
        int length = work.length(0);
        if (work.inline()) {
            request.addInline(work);
            Buffers.copy(request.staging, 0, target, at, length);
            return request.status == CompletionStatus.SUCCESS;
        }
        request.addBuffer(work.address(0), length, work.key(0));
        return copyBuffer(work, target, at);
    }

    private boolean copyBuffer(SendWork work, MemorySegment target, long at) {
        long address = work.address(0);
        SoftRegion source = accessor.plainRegion(domain, work.key(0), address, work.length(0));
        return source != null && Buffers.tryCopy(source.memory, address - source.start, target, at, work.length(0));
    }
}
