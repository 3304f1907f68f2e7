package io.verbatim.ibverbs;

import static io.verbatim.spi.linux.VerbsCodes.IBV_QP_EN_SQD_ASYNC_NOTIFY;
import static io.verbatim.spi.linux.VerbsCodes.IBV_QP_STATE;

import io.verbatim.AsyncEvent;
import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairChange.Attribute;
import io.verbatim.QueuePairState;
import io.verbatim.QueuePairType;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.ibverbs.abi.Call;
import io.verbatim.ibverbs.abi.ObjectStructs.IbvQp;
import io.verbatim.ibverbs.abi.ObjectStructs.QpAttr;
import io.verbatim.ibverbs.abi.ObjectStructs.QpInitAttr;
import io.verbatim.spi.BufferList;
import io.verbatim.spi.QueueOwner;
import io.verbatim.spi.QueuePairDriver;
import io.verbatim.spi.QueuePairOwner;
import io.verbatim.spi.QueuePairSetup;
import io.verbatim.spi.QueueSizes;
import io.verbatim.spi.SendWork;
import io.verbatim.spi.linux.Errno;
import io.verbatim.spi.linux.VerbsCodes;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * An {@code ibv_qp}. A post holds the monitor of its chain, and a state change or close holds both, so none overlaps
 * another, with the single-threaded option too.
 */
final class IbverbsQueuePair implements QueuePairDriver, QueueOwner {
    private final Context context;
    private final Family family;
    private final EventRouter events;
    private final Handle handle;
    private final int number;
    private final QueuePairType type;
    private final QueueSizes granted;
    private final QueuePairOwner owner;
    private final IbverbsCompletionQueue sendCompletions;
    private final IbverbsCompletionQueue receiveCompletions;
    private final boolean sharesReceives;
    private final SendChain sends;
    private final ReceiveChain receives;
    private final Tickets sendTickets = new Tickets();
    private final Tickets receiveTickets = new Tickets();
    /** The state last set from here. The device may have left it for ERROR. Written under both locks. */
    private volatile QueuePairState known = QueuePairState.RESET;

    private IbverbsQueuePair(Context context, Family family, EventRouter events, Handle handle, QueuePairSetup setup,
            QueueSizes granted) {
        this.context = context;
        this.family = family;
        this.events = events;
        this.handle = handle;
        this.granted = granted;
        number = IbvQp.QP_NUM.get(IbvQp.PREFIX.at(handle.address()));
        type = setup.type();
        owner = setup.owner();
        sendCompletions = (IbverbsCompletionQueue) setup.sendCompletions();
        receiveCompletions = (IbverbsCompletionQueue) setup.receiveCompletions();
        sharesReceives = setup.sharedReceives() != null;
        sends = new SendChain(context.ops()::postSend, type, granted, family);
        receives = new ReceiveChain(context.ops()::postRecv, granted.receiveBuffers(), family.needsOneBuffer());
    }

    static IbverbsQueuePair create(Context context, Family family, EventRouter events, Handle domain,
            QueuePairSetup setup) {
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
            IbverbsQueuePair queuePair = new IbverbsQueuePair(context, family, events, handle, setup,
                    QueuePairAttributes.granted(struct));
            queuePair.sendCompletions.attach(queuePair);
            queuePair.receiveCompletions.attach(queuePair);
            events.add(handle, queuePair);
            return queuePair;
        }
    }

    @Override
    public int number() {
        return number;
    }

    @Override
    public QueueSizes granted() {
        return granted;
    }

    Handle handle() {
        return handle;
    }

    QueuePairType type() {
        return type;
    }

    QueuePairOwner owner() {
        return owner;
    }

    boolean sharesReceives() {
        return sharesReceives;
    }

    @Override
    public boolean postSend(SendWork[] requests, int count, int firstTicket) {
        synchronized (sends) {
            long queuePair = handle.open();
            if (isAbandonedByDevice()) {
                sendCompletions.flush(this, false, firstTicket, count);
                return true;
            }
            MemorySegment memory = sends.reserve(count);
            for (int from = 0, next; from < count; from = next) {
                int errno;
                try {
                    next = sends.write(memory, requests, from, count, firstTicket);
                    errno = sends.post(queuePair);
                } finally {
                    sends.release();
                }
                if (errno == Errno.ENOMEM && from == 0 && sends.refusedFirst()) {
                    return false;
                }
                if (errno != 0) {
                    sendRefused(errno, firstTicket, count);
                    return true;
                }
            }
            sendTickets.posted(firstTicket, count);
            return true;
        }
    }

    @Override
    public void postReceive(BufferList[] requests, int count, int firstTicket) {
        int errno;
        synchronized (receives) {
            long queuePair = handle.open();
            if (count <= 0 || isAbandonedByDevice()) {
                receiveCompletions.flush(this, true, firstTicket, count);
                return;
            }
            MemorySegment memory = receives.reserve(count);
            for (int i = 0; i < count; i++) {
                receives.write(memory, i, count, requests[i], firstTicket + i);
            }
            errno = receives.post(queuePair);
            if (errno == 0) {
                receiveTickets.posted(firstTicket, count);
            }
        }
        if (errno != 0) {
            fail(); // Part of the batch may be in the queue, and cannot be taken back.
            throw Errno.failure(errno, describe("post receives to"));
        }
        if (known == QueuePairState.ERROR && family.flushesReceivesOnlyWhenModified()) {
            checkForFailure();
        }
    }

    @Override
    public QueuePairState state() {
        QueuePairState state = query();
        if (state == QueuePairState.ERROR && mustLearnOfFailure()) {
            checkForFailure();
        }
        return state;
    }

    @Override
    public void modify(QueuePairChange change) {
        if (change.state() == QueuePairState.ERROR) {
            fail();
            return;
        }
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment struct = QueuePairAttributes.forChange(arena, change);
            int mask = VerbsCodes.mask(change);
            if (change.state() == QueuePairState.SQD && known != QueuePairState.SQD) {
                QpAttr.EN_SQD_ASYNC_NOTIFY.set(struct, 1);
                mask |= IBV_QP_EN_SQD_ASYNC_NOTIFY;
            }
            modify(struct, context.isIwarp() ? mask & ~VerbsCodes.mask(Attribute.PARTITION_INDEX) : mask);
        }
    }

    /** Takes one step of a handshake. On iWARP the step only prepares the queue pair, which the kernel moves. */
    void advance(MemorySegment struct, int mask) {
        if (context.isIwarp()) {
            handle.require(describe("prepare"), Call.IBV_MODIFY_QP, struct.address(), mask);
        } else {
            modify(struct, mask);
        }
    }

    /** Takes note that the connection is established. */
    void connected() {
        synchronized (sends) {
            synchronized (receives) {
                known = known == QueuePairState.ERROR ? known : QueuePairState.RTS;
            }
        }
    }

    private void modify(MemorySegment struct, int mask) {
        QueuePairState target = VerbsCodes.stateOf(QpAttr.QP_STATE.get(struct));
        synchronized (sends) {
            synchronized (receives) {
                if (target == QueuePairState.RESET && family.flushesOnlyOnce() && known != QueuePairState.RESET) {
                    throw new VerbsException(Reason.UNSUPPORTED,
                            "Cannot " + describe("reset") + ": its driver has no reset. Create a new queue pair.");
                }
                handle.require(describe("move") + " to " + target, Call.IBV_MODIFY_QP, struct.address(), mask);
                known = target;
                if (target == QueuePairState.RESET) {
                    sendCompletions.purge(this);
                    receiveCompletions.purge(this);
                }
            }
        }
    }

    /** Moves to ERROR, unless closed, and sees to it that every outstanding request is flushed. */
    void fail() {
        synchronized (sends) {
            synchronized (receives) {
                if (!handle.isOpen() || isAbandonedByDevice()) {
                    return;
                }
                boolean failedByItself = family.flushesOnlyOnce() && query() == QueuePairState.ERROR;
                try (Arena arena = Arena.ofConfined()) {
                    MemorySegment struct = QueuePairAttributes.forChange(arena,
                            QueuePairChange.to(QueuePairState.ERROR));
                    long result = handle.attempt(Call.IBV_MODIFY_QP, struct.address(), IBV_QP_STATE);
                    if (result < 0 && query() != QueuePairState.ERROR) {
                        Call.check(result, describe("move") + " to ERROR");
                    }
                }
                known = QueuePairState.ERROR;
                if (family.flushesOnlyOnce()) {
                    finishFlush(failedByItself);
                }
            }
        }
    }

    /** Whether a failure that the device found has to be followed by {@link #checkForFailure}. */
    boolean mustLearnOfFailure() {
        return family != Family.OTHER && known != QueuePairState.ERROR;
    }

    /** If the device has moved to ERROR, flushes what was posted after its own flush. */
    void checkForFailure() {
        synchronized (sends) {
            if (handle.isOpen() && query() == QueuePairState.ERROR) {
                fail();
            }
        }
    }

    /** Takes note of a completion, and returns false if it repeats one that was made up, or the reverse. */
    boolean retire(long id) {
        if (!family.flushesOnlyOnce()) {
            return true;
        }
        return WorkIds.isReceive(id)
                ? sharesReceives || receiveTickets.report(WorkIds.ticket(id))
                : sendTickets.report(WorkIds.ticket(id));
    }

    @Override
    public void raise(AsyncEvent.Type event) {
        // siw raises this one whenever it flushes sends.
        if (event != AsyncEvent.Type.SEND_QUEUE_DRAINED || family.drainsSendQueue()) {
            owner.raise(event);
        }
        if (mustLearnOfFailure()) {
            checkForFailure();
        }
    }

    @Override
    public void close() {
        synchronized (sends) {
            synchronized (receives) {
                events.close(handle, this);
                sendCompletions.detach(this);
                receiveCompletions.detach(this);
            }
        }
    }

    private boolean isAbandonedByDevice() {
        return family.flushesOnlyOnce() && known == QueuePairState.ERROR;
    }

    private void finishFlush(boolean failedByItself) {
        // Only then can a request have come too late. An unsignalled one that had succeeded looks the same.
        if (failedByItself) {
            sendTickets.flush(sendCompletions, this, false);
            receiveTickets.flush(receiveCompletions, this, true);
        }
        if (sharesReceives) {
            owner.raise(AsyncEvent.Type.LAST_RECEIVE_REACHED);
        }
    }

    /** Part of the batch may be in the queue, and cannot be taken back, so the queue pair has to fail. */
    private void sendRefused(int errno, int firstTicket, int count) {
        fail();
        if (!family.flushesOnlyOnce()) {
            throw Errno.failure(errno, describe("post sends to"));
        }
        // siw's doorbell fails when the connection has just ended: to the caller, that is a flush.
        sendCompletions.flush(this, false, firstTicket, count);
    }

    private QueuePairState query() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment struct = QpAttr.STRUCT.allocate(arena);
            long result = handle.attempt(Call.IBV_QUERY_QP, struct.address(), IBV_QP_STATE,
                    QpInitAttr.STRUCT.allocate(arena).address());
            if (result == -Errno.EIO || result == -Errno.ENODEV) {
                return QueuePairState.ERROR; // The device is gone.
            }
            Call.check(result, describe("query"));
            QueuePairState state = VerbsCodes.stateOf(QpAttr.QP_STATE.get(struct));
            return context.isIwarp() ? iwarpState(state) : state;
        }
    }

    /** iWARP has one idle state, which it enters again after a close, and calls the stages of closing SQD and SQE. */
    private QueuePairState iwarpState(QueuePairState reported) {
        return switch (reported) {
            case RESET, INIT, RTR -> known == QueuePairState.RTS ? QueuePairState.ERROR : known;
            case RTS -> reported;
            case SQD, SQE, ERROR -> QueuePairState.ERROR;
        };
    }

    private String describe(String verb) {
        return context.its(verb + " queue pair " + number);
    }
}
