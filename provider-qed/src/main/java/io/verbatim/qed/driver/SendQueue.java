package io.verbatim.qed.driver;

import io.verbatim.CompletionStatus;
import io.verbatim.qed.layout.Chain;
import io.verbatim.qed.layout.Decoded;
import io.verbatim.qed.layout.SendWqe;
import io.verbatim.qed.layout.Statuses;
import io.verbatim.spi.CompletionSink;
import io.verbatim.spi.QueuePairSetup;
import io.verbatim.spi.SendWork;
import io.verbatim.uverbs.driver.Sizes;
import io.verbatim.uverbs.driver.WqeTrace;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A send ring. An entry gives only a count of consumed WQEs, so the queue keeps a note of what each one was. */
final class SendQueue extends WorkQueue {
    private final Chain chain;
    private final WqeEncoder encoder;
    private final Register register;
    private final DpmWindow dpm;
    private final int number;
    private final @Nullable WqeTrace trace;
    /** By ticket: the bytes that the request fetches, above its control word. */
    private final long[] notes;
    /** Null if a free slot always means free elements. */
    private final @Nullable ElementBudget budget;
    private volatile boolean started;
    private volatile boolean loopback;

    SendQueue(QedDevice device, QueuePairSetup setup, MemorySegment ring, Register register, int number) {
        super(setup.owner(), setup.sendCompletions(), false);
        chain = new Chain(ring);
        encoder = new WqeEncoder(chain, setup.signalAll());
        this.register = register;
        this.number = number;
        dpm = device.dpm();
        trace = device.trace();
        int depth = setup.sizes().sendDepth();
        int elements = chain.bytes() / Chain.ELEMENT;
        notes = new long[Sizes.powerOfTwo(depth)];
        budget = elements < depth * SendWqe.MAX_ELEMENTS ? new ElementBudget(elements, depth) : null;
        started = device.isIwarp();
    }

    /** Whether the firmware has this queue. On RoCE it gets it with the move to RTS. */
    void started(boolean started) {
        this.started = started;
    }

    /** A pushed packet goes straight to the wire, so one for the adapter's own address must come from the ring. */
    void loopback(boolean loopback) {
        this.loopback = loopback;
    }

    boolean post(SendWork[] requests, int count, int firstTicket) {
        if (!started) {
            // Only in ERROR does the core let a request get this far.
            posted(firstTicket + count);
            completions.flushInSoftware(this);
            return true;
        }
        int retired = retired();
        if (budget != null && !budget.fits(requests, count, firstTicket, retired)) {
            return false;
        }
        boolean idle = retired == firstTicket;
        boolean pushed = false;
        for (int i = 0; i < count; i++) {
            SendWork request = requests[i];
            int ticket = firstTicket + i;
            int wqe = encoder.position();
            int control = encoder.encode(request);
            long fetched = SendWqe.fetches(SendWqe.type(control)) ? request.totalLength() : 0;
            notes[ticket & (notes.length - 1)] = fetched << Integer.SIZE | Integer.toUnsignedLong(control);
            if (budget != null) {
                budget.take(ticket, SendWqe.size(control));
            }
            if (trace != null) {
                trace.send(number, wqe / Chain.ELEMENT, Decoded.send(chain, wqe));
            }
            pushed = i == 0 && idle && push(request, wqe, control, ticket + 1);
        }
        if (!pushed) {
            ring(firstTicket + count);
        }
        return true;
    }

    /**
     * Reports the requests before {@code end}, for an entry with that status, and returns how many completions it gave.
     * An error other than a flush is that of the last request alone.
     */
    int complete(int end, int status, CompletionSink sink, int limit) {
        return status == Statuses.OK ? succeed(end, sink, limit) : fail(end, status, sink, limit);
    }

    @Override
    void rewind() {
        super.rewind();
        encoder.rewind();
        register.rewind();
    }

    private int succeed(int end, CompletionSink sink, int limit) {
        int given = 0;
        int ticket = retired();
        for (; ticket != end && given < limit; ticket++) {
            long note = notes[ticket & (notes.length - 1)];
            if ((note & SendWqe.SIGNALED) != 0) {
                sink.sent(owner, ticket, SendWqe.operationOf(SendWqe.type((int) note)), (int) (note >>> Integer.SIZE));
                given++;
            }
        }
        retired(ticket);
        return given;
    }

    private int fail(int end, int code, CompletionSink sink, int limit) {
        CompletionStatus status = Statuses.REQUESTER.decode(code);
        if (status == CompletionStatus.WR_FLUSH_ERR || end == retired()) {
            return flush(end, code, sink, limit);
        }
        int given = succeed(end - 1, sink, limit);
        if (given == limit) {
            return given;
        }
        sink.failed(owner, false, end - 1, status, code);
        retired(end);
        return given + 1;
    }

    private boolean push(SendWork request, int wqe, int control, int posted) {
        posted(posted);
        int doorbell = register.valueFor(posted);
        long header;
        if (!request.inline()) {
            header = dpm.pushWqe(chain, wqe, control, request.totalLength(), doorbell);
        } else {
            header = loopback
                    ? DpmWindow.NOT_PUSHED
                    : dpm.pushPacket(chain, wqe, control, (int) request.totalLength(), doorbell);
        }
        if (trace != null && header != DpmWindow.NOT_PUSHED) {
            traceDoorbell(trace, Decoded.burst(header));
        }
        return header != DpmWindow.NOT_PUSHED;
    }

    private void ring(int posted) {
        posted(posted);
        if (trace != null) {
            traceDoorbell(trace, Decoded.doorbell(register.valueFor(posted)));
        }
        register.ring(posted);
    }

    private void traceDoorbell(WqeTrace log, String fields) {
        log.doorbell("qp 0x%x send".formatted(number), fields);
    }
}
