package io.verbatim.softnic.link.local;

import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.verbatim.softnic.adapter.Buffers;
import java.lang.foreign.MemorySegment;

/**
 * What requests and answers have in common. The header is copied out of the ring before it is checked, so the peer
 * cannot change it afterwards. Reused. Fields that share a word are listed from its low bits up.
 *
 * <pre>
 * 0      4       8                     16                     24                    48
 * +------+-------+---------------------+----------------------+---------------------+---------+
 * | size | codes | destination, source | sequence, connection | three further words | payload |
 * +------+-------+---------------------+----------------------+---------------------+---------+
 * </pre>
 */
abstract sealed class Frame permits RequestFrame, AnswerFrame {
    static final int HEADER_BYTES = 48;
    static final int LARGEST_PAYLOAD = 32 * 1024;
    static final int CODE_OFFSET = 4;
    static final int WORDS_OFFSET = 24;
    /** Of the codes' last byte. */
    static final int DETAIL_SHIFT = 24;

    private static final int QUEUE_PAIRS_OFFSET = 8;
    private static final int SEQUENCE_OFFSET = 16;
    private static final int LAST_QUEUE_PAIR = 0xff_ffff;

    final Ring ring;
    int destination;
    int source;
    int sequence;
    /** Chosen by the requester and given back in answers, so that it knows those from before a reset. */
    int connection;
    int payloadBytes;
    /** Where the payload starts in the frame. It moves only within a bundle that is being read. */
    int payloadStart = HEADER_BYTES;
    /** Of the frame that was read: its codes, and its size less a whole header. */
    int codes;
    int bodyBytes;

    private final Buffers payload = new Buffers();

    Frame(Ring ring) {
        this.ring = ring;
    }

    final MemorySegment memory() {
        return ring.memory();
    }

    /** Where the payload of the ring's current frame starts in {@link #memory}. */
    final long payloadOffset() {
        return ring.frame() + payloadStart;
    }

    /** Part of that payload, in a list that the next call reuses. */
    final Buffers payload(int from, int bytes) {
        return payload(from, bytes, payload);
    }

    final Buffers payload(int from, int bytes, Buffers list) {
        return list.wrap(ring.memory(), payloadOffset() + from, bytes);
    }

    /** Steps over the frame that was read. */
    final void consume() {
        ring.consume(bodyBytes);
    }

    /** Writes the header as far as the further words. */
    final void writeAddress(int kind) {
        MemorySegment memory = ring.memory();
        long at = ring.frame();
        memory.set(JAVA_INT_UNALIGNED, at + CODE_OFFSET, kind);
        memory.set(JAVA_LONG_UNALIGNED, at + QUEUE_PAIRS_OFFSET, pair(destination, source));
        memory.set(JAVA_LONG_UNALIGNED, at + SEQUENCE_OFFSET, pair(sequence, connection));
    }

    final void readAddress(int bytes) {
        MemorySegment memory = ring.memory();
        long at = ring.frame();
        int kind = memory.get(JAVA_INT_UNALIGNED, at + CODE_OFFSET);
        long queuePairs = memory.get(JAVA_LONG_UNALIGNED, at + QUEUE_PAIRS_OFFSET);
        long numbers = memory.get(JAVA_LONG_UNALIGNED, at + SEQUENCE_OFFSET);
        codes = kind;
        bodyBytes = bytes;
        destination = (int) queuePairs;
        source = within("queue pair", high(queuePairs), LAST_QUEUE_PAIR);
        sequence = (int) numbers;
        connection = high(numbers);
    }

    /** Words are counted from the first further one, and run on into the payload. */
    final void writeWord(int index, long value) {
        ring.memory().set(JAVA_LONG_UNALIGNED, ring.frame() + WORDS_OFFSET + (long) index * Long.BYTES, value);
    }

    final long readWord(int index) {
        return ring.memory().get(JAVA_LONG_UNALIGNED, ring.frame() + WORDS_OFFSET + (long) index * Long.BYTES);
    }

    static long pair(int low, int high) {
        return Integer.toUnsignedLong(low) | (long) high << Integer.SIZE;
    }

    static int high(long pair) {
        return (int) (pair >>> Integer.SIZE);
    }

    static int within(String field, int value, int last) {
        if (value < 0 || value > last) {
            throw new PeerFault("a frame names the " + field + " " + value);
        }
        return value;
    }
}
