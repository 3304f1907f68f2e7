package io.verbatim.mlx4.model;

import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairState;
import io.verbatim.QueuePairType;
import io.verbatim.mlx4.abi.AdapterLimits;
import io.verbatim.mlx4.abi.QueueAbi;
import io.verbatim.mlx4.abi.QueuePairBuffer;
import io.verbatim.mlx4.layout.Wqe;
import io.verbatim.softnic.common.ScatterRing;
import io.verbatim.softnic.model.AdapterQueuePair;
import io.verbatim.softnic.model.QueuePairModel;
import io.verbatim.softnic.model.ReceiveDescriptor;
import io.verbatim.softnic.model.SendDescriptor;
import io.verbatim.spi.QueueSizes;
import io.verbatim.spi.linux.Errno;
import io.verbatim.uverbs.VendorData;
import io.verbatim.uverbs.driver.Sizes;
import io.verbatim.uverbs.layout.ReceiveCounter;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A queue pair as the kernel creates it, joining its rings to their completion queues. */
final class KernelQueuePair implements QueuePairModel {
    private final Host host;
    private final AdapterQueuePair queuePair;
    private final int number;
    private final boolean datagram;
    private final QueueSizes granted;
    private final SendRing sends;
    private final @Nullable ScatterRing receives;
    private final CompletionRing sendCompletions;
    private final CompletionRing receiveCompletions;

    KernelQueuePair(Host host, AdapterQueuePair queuePair, Command command) {
        this.host = host;
        this.queuePair = queuePair;
        MemorySegment request = command.request();
        QueueSizes wanted = queuePair.requestedSizes();
        boolean ownReceives = queuePair.sharedReceives() == null;
        QueuePairBuffer layout = layout(command, wanted, ownReceives);
        MemorySegment buffer = command.pinBuffer(layout.size());
        receives = ownReceives
                ? new ScatterRing(layout.receiveRing(buffer), command.pinRecord(ReceiveCounter.SIZE),
                        layout.receiveStride())
                : null;
        number = queuePair.number();
        datagram = queuePair.type() == QueuePairType.UD;
        sends = new SendRing(host, queuePair, layout.sendRing(buffer), layout.sendStride(),
                QueueAbi.NO_PREFETCH.get(request) == 0);
        // Linux leaves the send side's numbers as they came: only the driver knows what its slots hold.
        granted = QueueSizes.ofDepths(wanted.sendDepth(), layout.receiveSlots())
                .withBuffers(wanted.sendBuffers(), layout.receiveBuffers())
                .withInline(wanted.inlineBytes());
        sendCompletions = (CompletionRing) queuePair.sendCompletions();
        receiveCompletions = (CompletionRing) queuePair.receiveCompletions();
    }

    private static QueuePairBuffer layout(Command command, QueueSizes wanted, boolean ownReceives) {
        MemorySegment request = command.request();
        int logSlots = QueueAbi.LOG_SEND_SLOTS.get(request);
        int logStride = QueueAbi.LOG_SEND_STRIDE.get(request);
        command.require(logSlots <= Sizes.log2(AdapterLimits.RING_SLOTS),
                "its send ring has more than " + AdapterLimits.RING_SLOTS + " slots");
        command.require(logStride >= Sizes.log2(Wqe.CHUNK_SIZE) && logStride <= Sizes.log2(Wqe.MAX_STRIDE),
                "its send stride is not from 64 to 1024 bytes");
        if (ownReceives) {
            command.require(wanted.receiveDepth() > 0 && wanted.receiveBuffers() > 0,
                    "its receive ring needs at least one slot of one buffer");
        } else {
            command.require(wanted.receiveDepth() == 0, "it has both a shared receive queue and a receive depth");
        }
        command.require(QueueAbi.INLINE_RECEIVE_SIZE.get(request) == 0, Errno.EOPNOTSUPP,
                "the emulated adapter does not scatter into receive WQEs");
        return QueuePairBuffer.of(1 << logSlots, 1 << logStride, wanted.receiveDepth(), wanted.receiveBuffers());
    }

    void ring() {
        queuePair.ringSend();
    }

    /** Takes a WQE that came through the BlueFlame page. */
    void push(MemorySegment wqe) {
        // On the model's own thread the adapter may be past this WQE, and the driver may have used its slot again.
        if (!host.context().isThreaded()) {
            sends.checkPushed(wqe);
        }
        queuePair.ringSend();
    }

    @Override
    public QueueSizes granted() {
        return granted;
    }

    @Override
    public boolean fetchSend(SendDescriptor send) {
        return sends.fetch(send);
    }

    @Override
    public boolean fetchReceive(ReceiveDescriptor receive) {
        return receives != null && receives.fetch(receive);
    }

    @Override
    public boolean completeSend(SendDescriptor send) {
        return sendCompletions.addSend(send, number);
    }

    @Override
    public boolean completeReceive(ReceiveDescriptor receive) {
        return receiveCompletions.addReceive(receive, number, datagram);
    }

    @Override
    public void modify(QueuePairChange change, VendorData data) {
        if (change.state() == QueuePairState.RESET) {
            sends.rewind();
            if (receives != null) {
                receives.rewind();
            }
        }
    }

    @Override
    public void close() {
        host.queuePairs().remove(number);
    }
}
