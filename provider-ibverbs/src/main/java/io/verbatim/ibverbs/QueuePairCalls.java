package io.verbatim.ibverbs;

import static io.verbatim.spi.linux.VerbsCodes.IBV_QP_STATE;

import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairChange.Attribute;
import io.verbatim.QueuePairState;
import io.verbatim.VerbsException;
import io.verbatim.ibverbs.abi.Call;
import io.verbatim.ibverbs.abi.ObjectStructs.IbvQp;
import io.verbatim.ibverbs.abi.ObjectStructs.QpAttr;
import io.verbatim.ibverbs.abi.ObjectStructs.QpInitAttr;
import io.verbatim.ibverbs.abi.WorkStructs.SendWr;
import io.verbatim.ibverbs.abi.WorkStructs.Sge;
import io.verbatim.spi.QueuePairSetup;
import io.verbatim.spi.QueueSizes;
import io.verbatim.spi.linux.Errno;
import io.verbatim.spi.linux.VerbsCodes;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** An {@code ibv_qp} and its control calls. What is remembered between them is {@link IbverbsQueuePair}'s. */
record QueuePairCalls(Context context, Handle handle, int number, QueueSizes granted) {
    static QueuePairCalls create(Context context, Handle domain, QueuePairSetup setup) {
        try (Arena arena = Arena.ofConfined()) {
            Handle sendQueue = ((IbverbsCompletionQueue) setup.sendCompletions()).handle();
            Handle receiveQueue = ((IbverbsCompletionQueue) setup.receiveCompletions()).handle();
            MemorySegment struct = QueuePairAttributes.forCreation(arena, setup.type(), setup.sizes(), sendQueue,
                    receiveQueue);
            QpInitAttr.SQ_SIG_ALL.set(struct, setup.signalAll() ? 1 : 0);
            Handle[] uses = {sendQueue, receiveQueue};
            if (setup.sharedReceives() instanceof IbverbsSharedReceiveQueue shared) {
                QpInitAttr.SRQ.set(struct, shared.handle().address());
                uses = new Handle[]{sendQueue, receiveQueue, shared.handle()};
            } else {
                // Some drivers cannot map an empty receive queue.
                QpInitAttr.MAX_RECV_WR.set(struct, Math.max(1, setup.sizes().receiveDepth()));
            }
            Handle handle = domain.create(context.its("a queue pair (" + setup.type() + ", " + setup.sizes() + ")"),
                    pointer -> Call.IBV_CREATE_QP.attempt(pointer, struct.address()), Call.IBV_DESTROY_QP::attempt,
                    uses);
            return new QueuePairCalls(context, handle, IbvQp.QP_NUM.get(IbvQp.PREFIX.at(handle.address())),
                    QueuePairAttributes.granted(struct));
        }
    }

    /** The device's state. {@code known} is the one that it had reached before this call. */
    QueuePairState query(QueuePairState known) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment struct = QpAttr.STRUCT.allocate(arena);
            long result = handle.attempt(Call.IBV_QUERY_QP, struct.address(), IBV_QP_STATE,
                    QpInitAttr.STRUCT.allocate(arena).address());
            if (result == -Errno.EIO || result == -Errno.ENODEV) {
                return QueuePairState.ERROR; // The device is gone.
            }
            Call.check(result, describe("query"));
            QueuePairState state = VerbsCodes.stateOf(QpAttr.QP_STATE.get(struct));
            return context.isIwarp() ? iwarpState(state, known) : state;
        }
    }

    /** Applies an {@code ibv_qp_attr}. */
    void modify(MemorySegment struct, int mask) {
        handle.require(describe("move") + " to " + VerbsCodes.stateOf(QpAttr.QP_STATE.get(struct)), Call.IBV_MODIFY_QP,
                struct.address(), context.isIwarp() ? mask & ~VerbsCodes.mask(Attribute.PARTITION_INDEX) : mask);
    }

    /** A refusal does not count if the queue pair is in ERROR already, or its device is gone. */
    void moveToError(QueuePairState known) {
        try (Arena arena = Arena.ofConfined()) {
            modify(QueuePairAttributes.forChange(arena, QueuePairChange.to(QueuePairState.ERROR)), IBV_QP_STATE);
        } catch (VerbsException refusal) {
            if (query(known) != QueuePairState.ERROR) {
                throw refusal;
            }
        }
    }

    /** libibverbs has no bare doorbell, but librxe rings it even for a request that it refuses, as it must this one. */
    void ringDoorbell() {
        long queuePair = handle.pin();
        try (Arena arena = Arena.ofConfined()) {
            int tooMany = granted.sendBuffers() + 1;
            MemorySegment request = SendWr.STRUCT.allocate(arena);
            SendWr.SG_LIST.set(request, Sge.STRUCT.allocate(arena, tooMany).address());
            SendWr.NUM_SGE.set(request, tooMany);
            context.ops().postSend(queuePair, request.address(), arena.allocate(ValueLayout.JAVA_LONG).address());
        } finally {
            handle.unpin();
        }
    }

    /** An action on this queue pair, for a message. */
    String describe(String verb) {
        return context.its(verb + " queue pair " + number);
    }

    /** iWARP has one idle state, which it enters again after a close, and calls the stages of closing SQD and SQE. */
    private static QueuePairState iwarpState(QueuePairState reported, QueuePairState known) {
        return switch (reported) {
            case RESET, INIT, RTR -> known == QueuePairState.RTS ? QueuePairState.ERROR : known;
            case RTS -> reported;
            case SQD, SQE, ERROR -> QueuePairState.ERROR;
        };
    }
}
