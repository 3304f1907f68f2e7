package io.verbatim.ibverbs;

import static io.verbatim.spi.linux.VerbsCodes.IBV_QP_EN_SQD_ASYNC_NOTIFY;

import io.verbatim.AsyncEvent;
import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairState;
import io.verbatim.QueuePairType;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.ibverbs.abi.ContextOps;
import io.verbatim.ibverbs.abi.ObjectStructs.QpAttr;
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
import java.util.function.Consumer;

/**
 * A queue pair: its posts, and the flushes that its device leaves undone. A post holds the monitor of its chain, and a state change or close holds both, so none overlaps
 * another, with the single-threaded option too.
 */
final class IbverbsQueuePair implements QueuePairDriver, QueueOwner {
    private final QueuePairCalls calls;
    private final Family family;
    private final EventRouter events;
    private final Handle handle;
    private final QueuePairType type;
    private final QueuePairOwner owner;
    private final IbverbsCompletionQueue sendCompletions;
    private final IbverbsCompletionQueue receiveCompletions;
    private final boolean sharesReceives;
    private final boolean signalAll;
    /** Guarded by the sends' monitor. */
    private boolean sendsInDoubt;
    private final Consumer<Handle> freeLater;
    private final SendChain sends;
    private final ReceiveChain receives;
    private final Tickets sendTickets = new Tickets();
    private final Tickets receiveTickets = new Tickets();
    /** The state last set from here. The device may have left it for ERROR. Written under both locks. */
    private volatile QueuePairState known = QueuePairState.RESET;

    /** {@code freeLater} takes the closed queue pair if a bound window keeps the device from destroying it. */
    IbverbsQueuePair(QueuePairCalls calls, Family family, EventRouter events, QueuePairSetup setup,
            Consumer<Handle> freeLater) {
        this.calls = calls;
        this.family = family;
        this.events = events;
        this.freeLater = freeLater;
        handle = calls.handle();
        type = setup.type();
        owner = setup.owner();
        sendCompletions = (IbverbsCompletionQueue) setup.sendCompletions();
        receiveCompletions = (IbverbsCompletionQueue) setup.receiveCompletions();
        signalAll = setup.signalAll();
        sharesReceives = setup.sharedReceives() != null;
        ContextOps ops = calls.context().ops();
        sends = new SendChain(ops::postSend, type, calls.granted(), family);
        receives = new ReceiveChain(ops::postRecv, calls.granted().receiveBuffers(), family.needsOneBuffer());
        sendCompletions.attach(this);
        receiveCompletions.attach(this);
        events.add(handle, this);
    }

    @Override
    public int number() {
        return calls.number();
    }

    @Override
    public QueueSizes granted() {
        return calls.granted();
    }

    Handle handle() {
        return handle;
    }

    Family family() {
        return family;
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
                flushSends(firstTicket, count);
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
            for (int i = 0; family.flushesOnlyOnce() && i < count; i++) {
                if (signalAll || requests[i].signaled()) {
                    sendTickets.signaled(firstTicket + i);
                }
            }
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
            throw Errno.failure(errno, calls.describe("post receives to"));
        }
        if (known == QueuePairState.ERROR && family.flushesReceivesOnlyWhenModified()) {
            checkForFailure();
        }
    }

    @Override
    public QueuePairState state() {
        QueuePairState state = calls.query(known);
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
            modify(struct, mask);
        }
    }

    /** Takes one step of a handshake. On iWARP the step only prepares the queue pair, which the kernel moves. */
    void advance(MemorySegment struct, int mask) {
        if (calls.context().isIwarp()) {
            calls.modify(struct, mask);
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
                            "Cannot " + calls.describe("reset")
                                    + ": its driver has no reset. Create a new queue pair.");
                }
                calls.modify(struct, mask);
                if (known == QueuePairState.SQD && target == QueuePairState.RTS && family.resumesOnlyAtDoorbell()) {
                    calls.ringDoorbell();
                }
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
                boolean failedByItself = family.flushesOnlyOnce() && calls.query(known) == QueuePairState.ERROR;
                calls.moveToError(known);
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
            if (handle.isOpen() && calls.query(known) == QueuePairState.ERROR) {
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
                events.remove(handle, this);
                if (!handle.closeUnlessBusy()) {
                    fail(); // In ERROR it touches no memory, which is what closing promises.
                    freeLater.accept(handle);
                }
                sendCompletions.detach(this);
                receiveCompletions.detach(this);
            }
        }
    }

    private boolean isAbandonedByDevice() {
        return family.flushesOnlyOnce() && known == QueuePairState.ERROR;
    }

    private void finishFlush(boolean failedByItself) {
        // Only then can a request have come too late. An unsignalled one that had succeeded looks the same, so those
        // are flushed only once a later completion would otherwise vouch for them.
        if (failedByItself) {
            sendsInDoubt = true;
            if (sendTickets.awaitsCompletion()) {
                flushSendsInDoubt();
            }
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
            throw Errno.failure(errno, calls.describe("post sends to"));
        }
        // siw's doorbell fails when the connection has just ended: to the caller, that is a flush.
        flushSends(firstTicket, count);
    }

    private void flushSends(int firstTicket, int count) {
        flushSendsInDoubt();
        sendCompletions.flush(this, false, firstTicket, count);
    }

    private void flushSendsInDoubt() {
        if (sendsInDoubt) {
            sendsInDoubt = false;
            sendTickets.flush(sendCompletions, this, false);
        }
    }
}
