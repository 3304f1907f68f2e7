package io.verbatim.softnic.link.local;

import io.verbatim.softnic.adapter.Verdict;
import java.util.List;

/**
 * The answer to a request on RC. Its codes are the verdict in the first byte and the RNR timer in the last.
 *
 * <pre>
 * 24                          32                40                          48
 * +---------------------------+-----------------+---------------------------+---------------+
 * | accepted in frame, offset | atomic's result | ring position after frame | a read's data |
 * +---------------------------+-----------------+---------------------------+---------------+
 * </pre>
 */
final class AnswerFrame extends Frame {
    private static final int LAST_RNR_TIMER = 31;
    private static final Codes<Verdict> VERDICTS = new Codes<>(Verdict.class,
            List.of(Verdict.ACCEPTED, Verdict.NOT_READY, Verdict.INVALID_REQUEST, Verdict.ACCESS_VIOLATION,
                    Verdict.OPERATION_FAILED, Verdict.DROPPED, Verdict.CALLER_FAULT));

    /** How much of the message has been taken. */
    long offset;
    /** What the target of an atomic held. */
    long original;
    int rnrTimer;
    /** Of an answer that was read: how many sends of a bundle were accepted before the one that it is about. */
    long acceptedInFrame;
    /** Of an answer that was read: the position after its request's frame. */
    long requestEnd;

    AnswerFrame(Ring ring) {
        super(ring);
    }

    /** Of an answer that was read. */
    Verdict verdict() {
        return VERDICTS.at((byte) codes);
    }

    /**
     * Publishes the verdict, with this frame's fields and payload, as the answer to the request being read.
     *
     * @param accepted how many sends of its bundle came before it
     */
    void publish(RequestFrame request, Verdict verdict, int accepted) {
        destination = request.source;
        source = request.destination;
        sequence = request.sequence;
        connection = request.connection;
        writeAddress(VERDICTS.of(verdict) | rnrTimer << DETAIL_SHIFT);
        writeWord(0, pair(accepted, (int) offset));
        writeWord(1, original);
        writeWord(2, request.ring.endOfFrame(request.bodyBytes));
        ring.publish(payloadBytes);
    }

    void read(int bytes) {
        readAddress(bytes);
        long extent = readWord(0);
        acceptedInFrame = Integer.toUnsignedLong((int) extent);
        offset = extent >>> Integer.SIZE;
        original = readWord(1);
        requestEnd = readWord(2);
        payloadBytes = bytes;
        rnrTimer = within("RNR timer", codes >> DETAIL_SHIFT, LAST_RNR_TIMER);
    }
}
