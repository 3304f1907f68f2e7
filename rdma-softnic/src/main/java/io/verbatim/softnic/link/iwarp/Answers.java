package io.verbatim.softnic.link.iwarp;

import io.verbatim.softnic.adapter.Message;
import io.verbatim.softnic.adapter.Responder;
import io.verbatim.softnic.adapter.Verdict;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The peer's reads and atomics that wait for their answers, in order: at most the agreed read depth. */
final class Answers {
    private final Responder responder;
    private final Output output;
    /** A ring whose entries are made when first needed. */
    private final @Nullable Answer[] ring;
    private int oldest;
    private int count;
    private long cutBytes;

    private static final class Answer {
        boolean atomic;
        /** A read's sink STag, or an atomic's id. */
        int tag;
        /** A read's sink offset, or what an atomic's target held. */
        long value;
        int sourceKey;
        long sourceAddress;
        long length;
    }

    Answers(Responder responder, Output output, int depth) {
        this.responder = responder;
        this.output = output;
        ring = new Answer[depth];
    }

    boolean isFull() {
        return count == ring.length;
    }

    boolean hasSegment() {
        return count > 0;
    }

    boolean isMidMessage() {
        return cutBytes > 0;
    }

    void addRead(Message read, int sinkKey, long sinkOffset) {
        Answer answer = add(false, sinkKey, sinkOffset);
        answer.sourceKey = read.remoteKey;
        answer.sourceAddress = read.remoteAddress;
        answer.length = read.length;
    }

    void addAtomic(int id, long original) {
        add(true, id, original);
    }

    /** Appends the oldest answer's next segment, or returns false if its memory may no longer be read. */
    boolean appendSegment() {
        Answer answer = Objects.requireNonNull(ring[oldest]);
        if (answer.atomic) {
            AtomicMessages.encodeResponse(output.bytes(), output.payloadAt(Opcode.ATOMIC_RESPONSE), answer.tag,
                    answer.value);
            output.append(Opcode.ATOMIC_RESPONSE, AtomicMessages.RESPONSE_BYTES);
            removeOldest();
            return true;
        }
        int bytes = output.fitting(Opcode.READ_RESPONSE, answer.length - cutBytes);
        synchronized (responder) {
            if (responder.read(answer.sourceKey, answer.sourceAddress + cutBytes,
                    output.payload(Opcode.READ_RESPONSE, bytes)) != Verdict.ACCEPTED) {
                return false;
            }
        }
        boolean last = cutBytes + bytes == answer.length;
        output.append(Opcode.READ_RESPONSE, answer.tag, answer.value + cutBytes, bytes, last);
        cutBytes += bytes;
        if (last) {
            removeOldest();
        }
        return true;
    }

    private Answer add(boolean atomic, int tag, long value) {
        int slot = (oldest + count++) % ring.length;
        Answer answer = ring[slot];
        if (answer == null) {
            answer = new Answer();
            ring[slot] = answer;
        }
        answer.atomic = atomic;
        answer.tag = tag;
        answer.value = value;
        return answer;
    }

    private void removeOldest() {
        oldest = (oldest + 1) % ring.length;
        count--;
        cutBytes = 0;
    }
}
