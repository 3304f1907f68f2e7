package io.verbatim.softnic.adapter;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.verbatim.Access;
import io.verbatim.CompletionStatus;
import io.verbatim.Operation;
import io.verbatim.spi.SendWork;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/**
 * Carries writes, reads and atomics out on {@link PeerMemory}, with one copy and no help from the peer. It reports no
 * failure of either side's checks: such a request goes the usual way, and fails there. It is guarded as
 * {@link PeerMemory} is.
 */
final class DirectRequests {
    private final SoftQueuePair queuePair;
    private final Requester requester;
    private final Accessors.Accessor accessor;
    private final PeerMemory peer;
    private final Buffers far = new Buffers();

    DirectRequests(SoftQueuePair queuePair, Accessors.Accessor accessor, PeerMemory peer) {
        this.accessor = accessor;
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
        if (own == null || !peer.enter()) {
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

    /** The short way of {@link #carryOut}, if the request is a write of one buffer or of inline data. */
    boolean write(SendEntry request) {
        Message message = request.message;
        if (message.operation != Operation.WRITE || request.status != CompletionStatus.SUCCESS) {
            return false;
        }
        if (request.inlineBytes > 0) {
            return request.bufferCount == 0 && (request.holdsWord
                    ? writeWord(request.word, message.remoteKey, message.remoteAddress)
                    : write(request.staging, 0, request.inlineBytes, message.remoteKey, message.remoteAddress));
        }
        return request.bufferCount == 1 && write(request.firstKey, request.firstAddress, request.firstLength,
                message.remoteKey, message.remoteAddress);
    }

    /** The same for a request that has no entry. */
    boolean write(SendWork work) {
        if (work.operation() != Operation.WRITE || work.bufferCount() != 1) {
            return false;
        }
        return work.inline()
                ? writeInline(work)
                : write(work.key(0), work.address(0), work.length(0), work.remoteKey(), work.remoteAddress());
    }

    private boolean write(int localKey, long localAddress, long length, int key, long address) {
        SoftRegion source = accessor.plainRegion(queuePair.domain, localKey, localAddress, length);
        return source != null && length <= queuePair.adapter.largestMessage
                && write(source.memory, localAddress - source.start, length, key, address);
    }

    private boolean write(MemorySegment source, long offset, long length, int key, long address) {
        PeerMemory.Region target = peer.find(key, address, length, Access.REMOTE_WRITE);
        if (target == null || !peer.enter()) {
            return false;
        }
        try {
            return Buffers.tryCopy(source, offset, target.memory(), address - target.start(), length);
        } finally {
            peer.leave();
        }
    }

    private boolean writeWord(long word, int key, long address) {
        PeerMemory.Region target = peer.find(key, address, Long.BYTES, Access.REMOTE_WRITE);
        if (target == null || !peer.enter()) {
            return false;
        }
        try {
            target.memory().set(JAVA_LONG_UNALIGNED, address - target.start(), word);
            return true;
        } catch (IllegalStateException gone) {
            return false;
        } finally {
            peer.leave();
        }
    }

    private boolean writeInline(SendWork work) {
        int length = work.length(0);
        PeerMemory.Region target = peer.find(work.remoteKey(), work.remoteAddress(), length, Access.REMOTE_WRITE);
        if (target == null || !peer.enter()) {
            return false;
        }
        try {
            copyInline(work, target.memory(), work.remoteAddress() - target.start(), length);
            return true;
        } catch (IllegalStateException | InternalError gone) {
            return false;
        } finally {
            peer.leave();
        }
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
