package io.verbatim.uverbs.linux;

import static io.verbatim.uverbs.linux.CommandChannel.NO_REPLY;
import static io.verbatim.uverbs.linux.QueueAbi.IB_USER_VERBS_CMD_CREATE_CQ;
import static io.verbatim.uverbs.linux.QueueAbi.IB_USER_VERBS_CMD_CREATE_QP;
import static io.verbatim.uverbs.linux.QueueAbi.IB_USER_VERBS_CMD_CREATE_SRQ;
import static io.verbatim.uverbs.linux.QueueAbi.IB_USER_VERBS_CMD_DESTROY_CQ;
import static io.verbatim.uverbs.linux.QueueAbi.IB_USER_VERBS_CMD_DESTROY_QP;
import static io.verbatim.uverbs.linux.QueueAbi.IB_USER_VERBS_CMD_DESTROY_SRQ;
import static io.verbatim.uverbs.linux.QueueAbi.IB_USER_VERBS_CMD_MODIFY_QP;
import static io.verbatim.uverbs.linux.QueueAbi.IB_USER_VERBS_CMD_MODIFY_SRQ;
import static io.verbatim.uverbs.linux.QueueAbi.IB_USER_VERBS_CMD_POST_SEND;
import static io.verbatim.uverbs.linux.QueueAbi.IB_USER_VERBS_CMD_QUERY_QP;
import static io.verbatim.uverbs.linux.QueueAbi.IB_USER_VERBS_CMD_REQ_NOTIFY_CQ;

import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairState;
import io.verbatim.spi.QueueSizes;
import io.verbatim.spi.linux.Errno;
import io.verbatim.spi.linux.VerbsCodes;
import io.verbatim.uverbs.VendorData;
import io.verbatim.uverbs.kernel.Uverbs.CreatedCompletionQueue;
import io.verbatim.uverbs.kernel.Uverbs.CreatedQueuePair;
import io.verbatim.uverbs.kernel.Uverbs.CreatedSharedReceiveQueue;
import io.verbatim.uverbs.kernel.Uverbs.QueuePairRequest;
import io.verbatim.uverbs.linux.QueueAbi.ArmCq;
import io.verbatim.uverbs.linux.QueueAbi.CreateCq;
import io.verbatim.uverbs.linux.QueueAbi.CreateCqReply;
import io.verbatim.uverbs.linux.QueueAbi.CreateQp;
import io.verbatim.uverbs.linux.QueueAbi.CreateQpReply;
import io.verbatim.uverbs.linux.QueueAbi.CreateSrq;
import io.verbatim.uverbs.linux.QueueAbi.CreateSrqReply;
import io.verbatim.uverbs.linux.QueueAbi.DestroyCq;
import io.verbatim.uverbs.linux.QueueAbi.DestroyCqReply;
import io.verbatim.uverbs.linux.QueueAbi.DestroyQp;
import io.verbatim.uverbs.linux.QueueAbi.DestroyQpReply;
import io.verbatim.uverbs.linux.QueueAbi.DestroySrq;
import io.verbatim.uverbs.linux.QueueAbi.DestroySrqReply;
import io.verbatim.uverbs.linux.QueueAbi.ExtendedModifyQp;
import io.verbatim.uverbs.linux.QueueAbi.ExtendedModifyQpReply;
import io.verbatim.uverbs.linux.QueueAbi.ModifyQp;
import io.verbatim.uverbs.linux.QueueAbi.ModifySrq;
import io.verbatim.uverbs.linux.QueueAbi.PostSend;
import io.verbatim.uverbs.linux.QueueAbi.PostSendReply;
import io.verbatim.uverbs.linux.QueueAbi.QueryQp;
import io.verbatim.uverbs.linux.QueueAbi.QueryQpReply;
import io.verbatim.uverbs.linux.QueueAbi.SendRecord;
import java.lang.foreign.MemorySegment;
import java.util.function.Supplier;

/** The commands for completion queues, queue pairs and shared receive queues. A token names a queue in its events. */
final class QueueCommands {
    /** {@code IB_SRQ_LIMIT}. */
    private static final int SET_LIMIT = 1 << 1;

    private final CommandChannel channel;
    private final SysfsDevice device;
    private final PostponedDestroys postponed;

    QueueCommands(CommandChannel channel, SysfsDevice device, PostponedDestroys postponed) {
        this.channel = channel;
        this.device = device;
        this.postponed = postponed;
    }

    CreatedCompletionQueue createCompletionQueue(int entries, int eventFile, long token, VendorData data) {
        MemorySegment request = CreateCq.STRUCT.createWith(CreateCq.USER_HANDLE, token);
        CreateCq.CQE.set(request, entries);
        CreateCq.COMP_CHANNEL.set(request, eventFile);
        MemorySegment reply = CreateCqReply.STRUCT.create();
        channel.check(channel.send(IB_USER_VERBS_CMD_CREATE_CQ, request, reply, data),
                "create a completion queue of " + entries + " entries");
        return new CreatedCompletionQueue(CreateCqReply.CQ_HANDLE.get(reply), CreateCqReply.CQE.get(reply));
    }

    Runnable prepareArm(int handle, boolean solicitedOnly) {
        MemorySegment request = ArmCq.STRUCT.createWith(ArmCq.CQ_HANDLE, handle);
        ArmCq.SOLICITED_ONLY.set(request, solicitedOnly);
        CommandChannel.Prepared arm = channel.prepare(IB_USER_VERBS_CMD_REQ_NOTIFY_CQ, request, 0);
        return () -> channel.check(arm.send(), "arm a completion queue");
    }

    void destroyCompletionQueue(int handle) {
        channel.checkDestroyed(postponed.destroyQueue(() -> channel.send(IB_USER_VERBS_CMD_DESTROY_CQ,
                DestroyCq.STRUCT.createWith(DestroyCq.CQ_HANDLE, handle), DestroyCqReply.STRUCT.create(),
                VendorData.NONE)), "destroy a completion queue");
    }

    CreatedQueuePair createQueuePair(QueuePairRequest wanted, long token, VendorData data) {
        MemorySegment request = CreateQp.STRUCT.createWith(CreateQp.USER_HANDLE, token);
        CreateQp.PD_HANDLE.set(request, wanted.domain());
        CreateQp.QP_TYPE.set(request, VerbsCodes.type(wanted.type()));
        CreateQp.SEND_CQ_HANDLE.set(request, wanted.sendCompletions());
        CreateQp.RECV_CQ_HANDLE.set(request, wanted.receiveCompletions());
        CreateQp.IS_SRQ.set(request, wanted.sharedReceives().isPresent());
        CreateQp.SRQ_HANDLE.set(request, wanted.sharedReceives().orElse(0));
        CreateQp.SQ_SIG_ALL.set(request, wanted.signalAll());
        CreateQp.MAX_SEND_WR.set(request, wanted.sizes().sendDepth());
        CreateQp.MAX_RECV_WR.set(request, wanted.sizes().receiveDepth());
        CreateQp.MAX_SEND_SGE.set(request, wanted.sizes().sendBuffers());
        CreateQp.MAX_RECV_SGE.set(request, wanted.sizes().receiveBuffers());
        CreateQp.MAX_INLINE_DATA.set(request, wanted.sizes().inlineBytes());
        MemorySegment reply = CreateQpReply.STRUCT.create();
        int errno = channel.send(IB_USER_VERBS_CMD_CREATE_QP, request, reply, data);
        if (errno != 0) {
            channel.check(errno, "create a queue pair of type " + wanted.type() + " with " + wanted.sizes());
        }
        return new CreatedQueuePair(CreateQpReply.QP_HANDLE.get(reply), CreateQpReply.QPN.get(reply),
                QueueSizes.ofDepths(CreateQpReply.MAX_SEND_WR.get(reply), CreateQpReply.MAX_RECV_WR.get(reply))
                        .withBuffers(CreateQpReply.MAX_SEND_SGE.get(reply), CreateQpReply.MAX_RECV_SGE.get(reply))
                        .withInline(CreateQpReply.MAX_INLINE_DATA.get(reply)));
    }

    void modifyQueuePair(int handle, QueuePairChange change, VendorData data) {
        MemorySegment extended = ExtendedModifyQp.STRUCT.create();
        MemorySegment request = ExtendedModifyQp.BASE.slice(extended);
        ModifyQp.QP_HANDLE.set(request, handle);
        // The kernel takes the flag only on the move from RTS.
        boolean startsDraining =
                change.state() == QueuePairState.SQD && prepareStateQuery(handle).get() == QueuePairState.RTS;
        AttributeCodec.writeChange(change, startsDraining, request);
        int errno = channel.sendExtended(IB_USER_VERBS_CMD_MODIFY_QP, extended, ExtendedModifyQpReply.STRUCT.create(),
                data);
        // The queue pairs of a device that was removed have stopped, which is all that a move to ERROR asks.
        if (errno == 0 || (errno == Errno.EIO && change.state() == QueuePairState.ERROR)) {
            return;
        }
        String action = "move a queue pair " + change;
        if (change.path().isPresent()) {
            throw DeviceChecks.pathFailure(errno, device, change.path().get(), action);
        }
        channel.check(errno, action);
    }

    Supplier<QueuePairState> prepareStateQuery(int handle) {
        MemorySegment request = QueryQp.STRUCT.createWith(QueryQp.QP_HANDLE, handle);
        QueryQp.ATTR_MASK.set(request, VerbsCodes.IBV_QP_STATE);
        CommandChannel.Prepared query =
                channel.prepare(IB_USER_VERBS_CMD_QUERY_QP, request, QueryQpReply.STRUCT.size());
        return () -> {
            int errno = query.send();
            if (errno == Errno.EIO) {
                return QueuePairState.ERROR;
            }
            channel.check(errno, "query a queue pair");
            return VerbsCodes.stateOf(QueryQpReply.QP_STATE.get(query.reply()));
        };
    }

    Runnable prepareSendDoorbell(int handle) {
        MemorySegment request = PostSend.STRUCT.createWith(PostSend.QP_HANDLE, handle);
        PostSend.WQE_SIZE.set(request, SendRecord.STRUCT.size());
        CommandChannel.Prepared post =
                channel.prepare(IB_USER_VERBS_CMD_POST_SEND, request, PostSendReply.STRUCT.size());
        return () -> channel.check(post.send(), "post sends");
    }

    void destroyQueuePair(int handle) {
        int errno = postponed.destroyQueuePair(
                () -> channel.send(IB_USER_VERBS_CMD_DESTROY_QP,
                        DestroyQp.STRUCT.createWith(DestroyQp.QP_HANDLE, handle),
                        DestroyQpReply.STRUCT.create(), VendorData.NONE),
                () -> modifyQueuePair(handle, QueuePairChange.to(QueuePairState.RESET), VendorData.NONE));
        channel.checkDestroyed(errno, "destroy a queue pair");
    }

    CreatedSharedReceiveQueue createSharedReceiveQueue(int domain, int depth, int buffers, long token,
            VendorData data) {
        MemorySegment request = CreateSrq.STRUCT.createWith(CreateSrq.USER_HANDLE, token);
        CreateSrq.PD_HANDLE.set(request, domain);
        CreateSrq.MAX_WR.set(request, depth);
        CreateSrq.MAX_SGE.set(request, buffers);
        MemorySegment reply = CreateSrqReply.STRUCT.create();
        channel.check(channel.send(IB_USER_VERBS_CMD_CREATE_SRQ, request, reply, data),
                "create a shared queue of " + depth + " receives");
        return new CreatedSharedReceiveQueue(CreateSrqReply.SRQ_HANDLE.get(reply), CreateSrqReply.MAX_WR.get(reply),
                CreateSrqReply.MAX_SGE.get(reply));
    }

    void armSharedReceiveQueue(int handle, int limit, VendorData data) {
        MemorySegment request = ModifySrq.STRUCT.createWith(ModifySrq.SRQ_HANDLE, handle);
        ModifySrq.ATTR_MASK.set(request, SET_LIMIT);
        ModifySrq.SRQ_LIMIT.set(request, limit);
        channel.check(channel.send(IB_USER_VERBS_CMD_MODIFY_SRQ, request, NO_REPLY, data),
                "set the limit of a shared receive queue to " + limit);
    }

    void destroySharedReceiveQueue(int handle) {
        channel.checkDestroyed(postponed.destroyQueue(() -> channel.send(IB_USER_VERBS_CMD_DESTROY_SRQ,
                DestroySrq.STRUCT.createWith(DestroySrq.SRQ_HANDLE, handle), DestroySrqReply.STRUCT.create(),
                VendorData.NONE)), "destroy a shared receive queue");
    }
}
