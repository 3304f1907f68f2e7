package io.verbatim.mlx5.model;

import io.verbatim.Access;
import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairState;
import io.verbatim.QueuePairType;
import io.verbatim.mlx5.abi.QueuePairAbi;
import io.verbatim.mlx5.layout.DoorbellRecord;
import io.verbatim.mlx5.layout.UarPage;
import io.verbatim.mlx5.layout.Wqe;
import io.verbatim.softnic.common.ScatterRing;
import io.verbatim.softnic.model.AdapterQueuePair;
import io.verbatim.softnic.model.QueuePairModel;
import io.verbatim.softnic.model.ReceiveDescriptor;
import io.verbatim.softnic.model.SendDescriptor;
import io.verbatim.spi.QueueSizes;
import io.verbatim.spi.linux.Errno;
import io.verbatim.uverbs.VendorData;
import io.verbatim.uverbs.driver.Sizes;
import io.verbatim.uverbs.layout.ScatterList;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A queue pair: checks the commands that create and change it, and joins its rings to the software adapter. */
final class KernelQueuePair implements QueuePairModel {
    private static final int KNOWN_FLAGS = QueuePairAbi.SCATTER_TO_CQE | QueuePairAbi.HAS_UAR;
    private static final int DYNAMIC = -1;

    private final Host host;
    private final AdapterQueuePair queuePair;
    private final KernelUars uars;
    private final CompletionRing sendCompletions;
    private final CompletionRing receiveCompletions;
    private final @Nullable SharedReceiveList shared;
    private final SendRing sends;
    private final ScatterRing receives;
    private final int staticRegister;
    private final int sendIndex;
    private final int receiveIndex;
    /** The longest payloads that go into a CQE. */
    private final int sendCapture;
    private final int receiveCapture;
    private final boolean datagram;

    KernelQueuePair(Host host, AdapterQueuePair queuePair, KernelUars uars, int cqeVersion, VendorData data) {
        this.host = host;
        this.queuePair = queuePair;
        this.uars = uars;
        sendCompletions = (CompletionRing) queuePair.sendCompletions();
        receiveCompletions = (CompletionRing) queuePair.receiveCompletions();
        shared = (SharedReceiveList) queuePair.sharedReceives();
        datagram = queuePair.type() == QueuePairType.UD;
        MemorySegment request = data.request();
        Command create = host.command("create a queue pair");
        int flags = QueuePairAbi.FLAGS.get(request);
        create.require(request.byteSize() >= QueuePairAbi.MIN_REQUEST_SIZE, "the request is too short");
        create.require((flags & ~KNOWN_FLAGS) == 0, "the request has flags that the model lacks");
        create.require(QueuePairAbi.RESERVED.get(request) == 0, "a reserved field is not 0");

        long userIndex = QueuePairAbi.USER_INDEX.getLong(request);
        create.require(
                cqeVersion == 0 ? userIndex == QueuePairAbi.NO_USER_INDEX : userIndex < QueuePairAbi.NO_USER_INDEX,
                "the user index does not suit CQE version " + cqeVersion);
        sendIndex = cqeVersion == 0 ? 0 : (int) userIndex;
        receiveIndex = cqeVersion == 0 && shared != null ? shared.number() : sendIndex;

        // The kernel lets results of sends go into the CQE only if every request has one.
        boolean scatter = (flags & QueuePairAbi.SCATTER_TO_CQE) != 0 && !datagram;
        sendCapture = scatter && queuePair.signalAll() ? sendCompletions.payloadCapacity() : 0;
        receiveCapture = scatter ? receiveCompletions.payloadCapacity() : 0;

        int stride =
                shared == null && queuePair.requestedSizes().receiveDepth() > 0 ? receiveStride(create, request) : 0;
        long receiveBytes = stride * QueuePairAbi.RECEIVE_SLOTS.getLong(request);
        long blocks = QueuePairAbi.SEND_BLOCKS.getLong(request);
        create.require(Long.bitCount(blocks) == 1 && blocks <= Mlx5Model.LIMITS.sendBlocks(),
                "the send ring's blocks must be a power of two, and at most " + Mlx5Model.LIMITS.sendBlocks());
        create.require(receiveBytes % Wqe.BLOCK_SIZE == 0, "the send ring does not start on a block");
        MemorySegment rings = create.pinRing("the queue pair's buffer", QueuePairAbi.BUFFER.getLong(request),
                receiveBytes + blocks * Wqe.BLOCK_SIZE);
        MemorySegment record = create.pinRecord(QueuePairAbi.DOORBELL_RECORD.getLong(request), DoorbellRecord.SIZE);

        // Last, so that no refusal leaves a static register taken.
        staticRegister = (flags & QueuePairAbi.HAS_UAR) != 0 ? DYNAMIC : uars.takeRegister(create);
        int uar = staticRegister == DYNAMIC
                ? uars.owned(create, QueuePairAbi.UAR.get(request))
                : uars.uarOf(staticRegister);
        QueuePairAbi.REGISTER.set(data.reply(), staticRegister == DYNAMIC
                ? QueuePairAbi.NO_REGISTER
                : staticRegister / UarPage.USER_REGISTERS * UarPage.REGISTERS
                        + staticRegister % UarPage.USER_REGISTERS);
        sends = new SendRing(host, queuePair, rings.asSlice(receiveBytes), record, uar);
        receives = new ScatterRing(rings.asSlice(0, receiveBytes), record, stride);
        host.chip().sendRings.put(queuePair.number(), sends);
        if (shared != null && !datagram) {
            shared.attach(receiveCapture);
        }
    }

    private static int receiveStride(Command create, MemorySegment request) {
        long slots = QueuePairAbi.RECEIVE_SLOTS.getLong(request);
        long log = QueuePairAbi.LOG_RECEIVE_STRIDE.getLong(request);
        create.require(Long.bitCount(slots) == 1 && slots <= Mlx5Model.LIMITS.receives(),
                "the receive ring's slots must be a power of two, and at most " + Mlx5Model.LIMITS.receives());
        create.require(
                log >= Sizes.log2(ScatterList.ENTRY_SIZE) && log <= Sizes.log2(Mlx5Model.LIMITS.receiveWqeSize()),
                "a receive WQE has from 16 to " + Mlx5Model.LIMITS.receiveWqeSize() + " bytes");
        return 1 << log;
    }

    /** The kernel leaves it to the user driver to say what it granted. */
    @Override
    public QueueSizes granted() {
        return queuePair.requestedSizes();
    }

    @Override
    public boolean fetchSend(SendDescriptor send) {
        send.captureUpTo(sendCapture);
        return sends.fetch(send);
    }

    @Override
    public boolean fetchReceive(ReceiveDescriptor receive) {
        receive.captureUpTo(receiveCapture);
        return receives.fetch(receive);
    }

    @Override
    public boolean completeSend(SendDescriptor send) {
        sends.requireIntact(send.tag());
        return sendCompletions.addSend(send, sendIndex);
    }

    @Override
    public boolean completeReceive(ReceiveDescriptor receive) {
        return receiveCompletions.addReceive(receive, queuePair.number(), receiveIndex, datagram);
    }

    @Override
    public void modify(QueuePairChange change, VendorData data) {
        Command modify = host.command("move a queue pair to " + change.state());
        modify.require(change.state() != QueuePairState.SQD, "the kernel has no firmware command for that move");
        modify.require(host.variant().atomics != Variant.Atomics.NONE
                || !change.remoteAccess().contains(Access.REMOTE_ATOMIC)
                || change.state() == QueuePairState.INIT, Errno.EOPNOTSUPP, "the firmware has no atomics");
        if (change.state() == QueuePairState.RESET) {
            sends.rewind();
            receives.rewind();
        }
    }

    @Override
    public void close() {
        host.chip().sendRings.remove(queuePair.number());
        if (staticRegister != DYNAMIC) {
            uars.releaseRegister(staticRegister);
        }
        if (shared != null && !datagram) {
            shared.detach(receiveCapture);
        }
    }
}
