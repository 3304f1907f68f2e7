package io.verbatim.softnic.link.iwarp;

import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.internal.CmEvents;
import io.verbatim.softnic.adapter.Channel;
import io.verbatim.softnic.adapter.SendEntry;
import io.verbatim.softnic.adapter.SoftQueuePair;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Moves an established connection's segments between its wire and its queue pair, until either fails. The requester's
 * lock is held for every call but {@link #poll}. Whichever thread has something to send writes it to the socket.
 */
final class DataStream {
    /** How many blocks one call moves in each direction, so that a long message holds up no thread for long. */
    private static final int BLOCKS_PER_TURN = 16;

    private final IwarpLink link;
    private final Wire wire;
    private final SoftQueuePair queuePair;
    private final Runnable whenOver;
    private final Output output;
    private final Requests requests;
    private final Answers answers;
    private final Arrivals arrivals;
    private final Segment segment = new Segment();
    private final Fpdu fpdu = new Fpdu();
    /** Held while part of an FPDU waits for the rest. */
    private @Nullable Block input;
    /** The accepting side may not send until it has heard from the other. */
    private boolean maySend;
    private boolean congested;
    /** Writing has failed. Reading goes on, and finds the Terminate or the end that explains it. */
    private boolean unwritable;
    private boolean answersFirst;
    /** Those that brought bytes. */
    private long reads;
    private @Nullable VerbsException end;

    /** {@code whenOver} runs under the requester's lock, and must only arrange for {@link #release}. */
    DataStream(IwarpLink link, Wire wire, SoftQueuePair queuePair, int inboundDepth, boolean keepAlive,
            Runnable whenOver) {
        this.link = link;
        this.wire = wire;
        this.queuePair = queuePair;
        this.whenOver = whenOver;
        output = new Output(link, wire);
        requests = new Requests(queuePair, output, keepAlive);
        answers = new Answers(queuePair.responder(), output, inboundDepth);
        arrivals = new Arrivals(queuePair.responder(), requests, answers);
    }

    /** On the connecting side. {@code announce} sends the empty write that lets the other side send too. */
    void open(boolean announce) {
        maySend = true;
        if (announce) {
            output.append(Opcode.WRITE, Requests.KEY_OF_NOTHING, 0, 0, true);
            send();
        }
    }

    boolean maySend() {
        return maySend;
    }

    /** Why it is over; null while it is not. */
    @Nullable
    VerbsException end() {
        return end;
    }

    /** See {@link Channel#transmit}. */
    boolean transmit(SendEntry request) {
        if (requests.hasTaken(request)) {
            return true;
        }
        if (end != null || !maySend || congested || unwritable || !requests.hasRoomFor(request)) {
            return false;
        }
        requests.take(request);
        send(true);
        return true;
    }

    /** For a thread that polls, and holds no lock of the adapter. Returns whether it may have completed anything. */
    boolean poll() {
        synchronized (queuePair.requester()) {
            long before = reads;
            boolean wasCongested = congested;
            try {
                serve();
            } catch (RuntimeException | OutOfMemoryError failure) {
                finish(Reason.DEVICE_FAILURE, "could not be served: " + failure);
            }
            return wasCongested || reads != before;
        }
    }

    /** Does what the socket is ready for. */
    void serve() {
        if (congested) {
            send();
        }
        try {
            boolean more = true;
            for (int turn = 0; more && end == null && turn < BLOCKS_PER_TURN; turn++) {
                more = receive();
            }
        } catch (IOException failure) {
            finish(Reason.DISCONNECTED, "was lost: " + failure.getMessage() + ". The peer may have died.");
        }
    }

    /** Ends it, and tells the peer why. Does nothing once it is over. */
    void terminate(Termination cause) {
        terminate(cause, null);
    }

    /** Ends it, if it is not over, and hands over what is still to be written. */
    Output release(VerbsException cause) {
        if (end == null) {
            end = cause;
        }
        if (input != null) {
            link.blocks.give(input);
            input = null;
        }
        return output;
    }

    /** Writes all that waits, as far as TCP takes it. */
    void send() {
        send(false);
    }

    /** @param gathering whether to keep the last block, so that the next requests share its system call */
    private void send(boolean gathering) {
        boolean drained = false;
        try {
            for (int turn = 0; end == null && !unwritable && turn < BLOCKS_PER_TURN; turn++) {
                fill();
                if (gathering && requests.isCut() && !answers.hasSegment()) {
                    queuePair.requester().gather();
                    return;
                }
                drained |= output.flush() > 0 && congested;
                if (!output.isEmpty()) {
                    break;
                }
                requests.flushed();
                if (!hasSegment()) {
                    break;
                }
            }
        } catch (IOException reset) {
            unwritable = true;
        }
        if (end != null) {
            return;
        }
        congested = !unwritable && (!output.isEmpty() || hasSegment());
        wire.awaitRoom(congested);
        // An empty socket takes bytes from anyone. Only a full one that takes more shows that the peer is alive.
        if (drained) {
            queuePair.requester().progressed();
        }
        if (end == null) {
            requests.report();
        }
    }

    private boolean hasSegment() {
        return requests.hasSegment() || (answers.hasSegment() && !requests.isMidMessage());
    }

    /** Requests and answers take turns, a whole message at a time. */
    private void fill() {
        while (end == null && output.hasRoom() && hasSegment()) {
            if (requests.hasSegment() && !(answersFirst && answers.hasSegment()) && !answers.isMidMessage()) {
                requests.appendSegment();
                answersFirst = !requests.isMidMessage();
            } else if (answers.appendSegment()) {
                answersFirst = false;
            } else {
                terminate(Termination.INVALID_SOURCE);
            }
        }
    }

    /** Reads once, and returns whether there may be more. */
    private boolean receive() throws IOException {
        Block block = input == null ? link.blocks.take() : input;
        input = block;
        int room = block.room();
        int count = wire.read(block, room);
        if (count < 0) {
            finish(Reason.DISCONNECTED, "was ended by the peer.");
            return false;
        }
        for (int size = Fpdu.wholeBytes(block); size > 0 && end == null; size = Fpdu.wholeBytes(block)) {
            wire.capture(false, block, block.start, size);
            takeSegment(block);
            block.start += size;
        }
        if (block.waiting() == 0) {
            link.blocks.give(block);
            input = null;
        } else {
            block.compact();
        }
        if (count > 0 && end == null) {
            reads++;
            queuePair.requester().progressed();
        }
        return count == room;
    }

    private void takeSegment(Block block) {
        if (!fpdu.isIntact(block)) {
            link.counts.count(Event.SEGMENTS_CORRUPT);
            terminate(Termination.BAD_CRC, null);
            return;
        }
        Termination fault = segment.decode(block.bytes, block.start);
        if (fault == null && segment.opcode == Opcode.TERMINATE) {
            takeTerminate(Terminate.decode(block.bytes, block.start + Segment.payloadOffset(Opcode.TERMINATE),
                    segment.payloadBytes));
            return;
        }
        Termination refusal = fault == null ? arrivals.take(segment, block) : fault;
        if (refusal != null) {
            link.counts.count(Event.SEGMENTS_DROPPED);
            // Decoders guess the quoted header's kind from the cause, so only requests are quoted, where they agree.
            boolean quotable = fault == null && refusal != Termination.LOCAL_FAILURE
                    && segment.opcode != Opcode.READ_RESPONSE;
            terminate(refusal, quotable ? block : null);
            return;
        }
        link.counts.count(Event.SEGMENTS_RECEIVED);
        maySend = true;
        if (segment.opcode.isFetch() && !congested) {
            send(); // At once, so that the next segment does not change what a read sees.
        }
    }

    /** No asynchronous event is raised, since it would hide the cause with which the connection ends. */
    private void takeTerminate(Terminate terminate) {
        link.counts.count(Event.TERMINATES_RECEIVED);
        finish(terminate.code() == Termination.LOCAL_FAILURE.code ? Reason.DISCONNECTED : Reason.REQUEST_FAILED,
                "was terminated by the peer: " + Termination.describe(terminate.code()) + ".");
        requests.blame(terminate);
    }

    private void terminate(Termination cause, @Nullable Block offender) {
        if (end != null) {
            return;
        }
        int at = output.payloadAt(Opcode.TERMINATE);
        int bytes = Terminate.encode(output.bytes(), at, cause);
        output.append(Opcode.TERMINATE,
                offender == null ? bytes : Terminate.quote(output.bytes(), at, offender, segment.opcode));
        finish(Reason.REQUEST_FAILED, "was terminated by this side: " + cause.meaning + ".");
    }

    private void finish(Reason reason, String how) {
        if (end == null) {
            end = new VerbsException(reason, "The connection with " + CmEvents.describe(wire.peer) + " " + how);
            whenOver.run();
        }
    }
}
