package io.verbatim.softnic.adapter;

import io.verbatim.Access;
import io.verbatim.CompletionStatus;
import io.verbatim.Operation;
import io.verbatim.spi.SendWork;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * Carries writes, reads and atomics out on {@link PeerMemory}, with one copy and no help from the peer. It reports no
 * failure of either side's checks: such a request goes the usual way, and fails there. The requester's lock guards it.
 */
final class DirectRequests {
    private final SoftQueuePair queuePair;
    private final Requester requester;
    private final PeerMemory peer;
    private final Buffers far = new Buffers();

    DirectRequests(SoftQueuePair queuePair, PeerMemory peer) {
        this.queuePair = queuePair;
        this.peer = peer;
        requester = queuePair.requester();
    }

    /** The region on which the request could be carried out, if any. */
    PeerMemory.@Nullable Region targetOf(SendEntry request) {
        Message message = request.message;
        Operation operation = message.operation;
        Access right;
        if (operation == Operation.WRITE) {
            right = Access.REMOTE_WRITE;
        } else if (operation == Operation.READ) {
            right = Access.REMOTE_READ;
        } else if (operation.isAtomic() && (message.remoteAddress & (message.length - 1)) == 0) {
            right = Access.REMOTE_ATOMIC;
        } else {
            return null;
        }
        return peer.find(message.remoteKey, message.remoteAddress, message.length, right);
    }

    /** Returns whether the request is over. It has then succeeded, unless it had nowhere to put an atomic's result. */
    boolean carryOut(SendEntry request, PeerMemory.Region target) {
        Message message = request.message;
        Buffers own = requester.buffersOf(request, 0, message.length);
        if (own == null || !enter(target)) {
            return false;
        }
        long offset = message.remoteAddress - target.start();
        try {
            if (message.operation == Operation.WRITE) {
                return own.copyTo(far.wrap(target.memory(), offset, message.length));
            }
            if (message.operation == Operation.READ) {
                return far.wrap(target.memory(), offset, message.length).copyTo(own);
            }
            if (!Atomics.execute(message, far.wrap(target.memory(), offset, message.length))) {
                return false;
            }
        } finally {
            peer.leave();
        }
        if (!requester.deliverAtomic(request, message.original)) {
            request.fail(CompletionStatus.LOC_PROT_ERR);
        }
        return true;
    }

    /** What {@link #carryOut} does for a write of one buffer, without an entry. */
    boolean write(SendWork work) {
        int length = work.length(0);
        long address = work.remoteAddress();
        PeerMemory.Region target = peer.find(work.remoteKey(), address, length, Access.REMOTE_WRITE);
        if (target == null || length > queuePair.adapter.largestMessage) {
            return false;
        }
        SoftRegion source = null;
        if (!work.inline()) {
            source = queuePair.adapter.keys.region(queuePair.domain, work.key(0));
            if (source == null || source.isFragile || !source.contains(work.address(0), length)) {
                return false;
            }
        }
        if (!enter(target)) {
            return false;
        }
        try {
            if (source == null) {
                copyInline(work, target.memory(), address - target.start(), length);
            } else {
                Buffers.copy(source.memory, work.address(0) - source.start, target.memory(), address - target.start(),
                        length);
            }
            return true;
        } catch (IllegalStateException | InternalError gone) {
            return false;
        } finally {
            peer.leave();
        }
    }

    private boolean enter(PeerMemory.Region target) {
        return target.isRegistered() && peer.enter();
    }

    /** The last word lands last, as in {@link Buffers#copy}. */
    private static void copyInline(SendWork work, MemorySegment target, long at, int length) {
        int body = Math.max(0, length - Long.BYTES);
        if (body > 0) {
            work.copyInline(0, 0, target, at, body);
            VarHandle.storeStoreFence();
        }
        work.copyInline(0, body, target, at + body, length - body);
    }
}
