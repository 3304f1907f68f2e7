package io.verbatim.softnic.link.local;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/**
 * One end of a queue of {@link Frame}s in shared memory, which one process writes and another reads. Each end keeps its
 * own position and checks what it reads of the other's. One thread at a time uses an end.
 *
 * <pre>
 * 0                128                 256              384
 * +----------------+-------------------+----------------+-------------------+----------+
 * | bytes consumed | writer wants room | reader asleep  | frames (CAPACITY) | overhang |
 * +----------------+-------------------+----------------+-------------------+----------+
 * </pre>
 *
 * A frame starts on a cache line with its size, which is 0 until it is complete, so a small message costs the reader
 * one cache miss. The upper half of that word says how many further lines were shown with its first. A frame that
 * passes the end runs on into the overhang, and is never split.
 */
final class Ring {
    static final int CAPACITY = 256 * 1024;
    static final int ALIGNMENT = 64;
    static final int CONSUMED_OFFSET = 0;
    static final int FRAMES_OFFSET = 384;
    private static final int WANTS_ROOM_OFFSET = 128;
    private static final int ASLEEP_OFFSET = 256;
    private static final int LARGEST_FRAME = Frame.HEADER_BYTES + Frame.LARGEST_PAYLOAD;
    private static final int OVERHANG = aligned(LARGEST_FRAME);
    static final int BYTES = FRAMES_OFFSET + CAPACITY + OVERHANG;
    /** After a small frame, so that the next need not wait for that cache miss before it is shown. */
    private static final int CLEAR_AHEAD = 3 * ALIGNMENT;
    /** The largest frame, and the size words after it. */
    private static final int ROOM = OVERHANG + CLEAR_AHEAD;
    private static final int FOLLOWING_SHIFT = 16;
    private static final int MOST_ANNOUNCED = 64;
    private static final VarHandle INT = JAVA_INT.varHandle();
    private static final VarHandle LONG = JAVA_LONG.varHandle();

    private MemorySegment memory = MemorySegment.NULL;
    private long position;
    /** The reader's position when the writer last looked. */
    private long consumed;
    /** Each line from the writer's position to here starts with a zero. */
    private long cleared;
    /** Where the first frame is that has been appended and not shown, and its size; 0 if there is none. */
    private long hidden;
    private int hiddenSize;
    @SuppressWarnings("UnusedVariable") // Written so that the JIT keeps the loads.
    private int fetched;

    void attach(MemorySegment shared) {
        memory = shared;
    }

    MemorySegment memory() {
        return memory;
    }

    /** Where the frame that is to be written or read next starts. */
    long frame() {
        return offsetOf(position);
    }

    /** The position after that frame, if it has so much payload. Positions count bytes from the ring's first use. */
    long endOfFrame(int payloadBytes) {
        return position + aligned(Frame.HEADER_BYTES + payloadBytes);
    }

    /** For any thread on the writer's side: the position that the reader has {@link #release}d. Unchecked. */
    long released() {
        return (long) LONG.getVolatile(memory, (long) CONSUMED_OFFSET);
    }

    /** Whether a frame of any size fits. Small frames wait for as much room as large ones, which so cannot starve. */
    boolean hasRoom() {
        if (position + ROOM - consumed <= CAPACITY) {
            return true;
        }
        long reported = released();
        if (reported < consumed || reported > position) {
            throw new PeerFault("it claims to have read " + reported + " of " + position + " bytes");
        }
        consumed = reported;
        return position + ROOM - consumed <= CAPACITY;
    }

    /** Like {@link #hasRoom}, but after a no the reader will say when it has made some. */
    boolean askForRoom() {
        if (hasRoom()) {
            return true;
        }
        INT.setVolatile(memory, (long) WANTS_ROOM_OFFSET, 1);
        return hasRoom();
    }

    void publish(int payloadBytes) {
        append(payloadBytes);
        show();
    }

    /**
     * Ends a frame, which the reader finds after {@link #show}. A reader that followed a run frame by frame would take
     * each cache line from the writer while it is being filled.
     */
    void append(int payloadBytes) {
        int size = Frame.HEADER_BYTES + payloadBytes;
        if (hiddenSize == 0) {
            hidden = position;
            hiddenSize = size;
        } else {
            memory.set(JAVA_INT_UNALIGNED, frame(), size);
        }
        position += aligned(size);
    }

    /** Returns whether there were frames to show. */
    boolean show() {
        int size = hiddenSize;
        if (size == 0) {
            return false;
        }
        hiddenSize = 0;
        cleared = Math.max(cleared, position);
        clearUntil(position + ALIGNMENT); // Else the reader would take last lap's bytes for the next frame.
        long lines = (position - hidden) / ALIGNMENT;
        INT.setRelease(memory, offsetOf(hidden), size | (int) Math.min(MOST_ANNOUNCED, lines - 1) << FOLLOWING_SHIFT);
        if (position - hidden < CLEAR_AHEAD) {
            clearUntil(position + CLEAR_AHEAD);
        }
        return true;
    }

    /** For the writer, after a full fence: whether it is the one that must wake the reader. */
    boolean takeSleeper() {
        return take(ASLEEP_OFFSET);
    }

    /** The payload size of the next frame, or -1 if there is none yet. */
    int peek() {
        int word = (int) INT.getAcquire(memory, frame());
        if (word == 0) {
            return -1;
        }
        int size = word & ((1 << FOLLOWING_SHIFT) - 1);
        int following = word >>> FOLLOWING_SHIFT;
        if (size < Frame.HEADER_BYTES || size > LARGEST_FRAME || following > MOST_ANNOUNCED) {
            throw new PeerFault("a frame has the size word " + word);
        }
        if (following > 0) {
            fetchAhead(following);
        }
        return size - Frame.HEADER_BYTES;
    }

    /** For a thread that is not the reader, and so may see a stale position, or the file unmapped. */
    boolean seemsFilled() {
        try {
            return memory.get(JAVA_INT_UNALIGNED, frame()) != 0;
        } catch (IllegalStateException unmapped) {
            return false;
        }
    }

    void consume(int payloadBytes) {
        position = endOfFrame(payloadBytes);
    }

    /** Tells the writer that the frames consumed so far are done with. */
    void release() {
        LONG.setRelease(memory, (long) CONSUMED_OFFSET, position);
    }

    /** For the reader, after a full fence: whether the writer waits for the room that it has made. */
    boolean takeWishForRoom() {
        return take(WANTS_ROOM_OFFSET);
    }

    /** The reader must look once more afterwards: a frame may have come just before. */
    void announceSleep() {
        INT.setOpaque(memory, (long) ASLEEP_OFFSET, 1);
        VarHandle.fullFence();
    }

    /** Loads that do not depend on each other miss the cache together. Frame by frame, they would one after another. */
    private void fetchAhead(int lines) {
        int sum = 0;
        for (int line = 1; line <= lines; line++) {
            sum += memory.get(JAVA_INT_UNALIGNED, offsetOf(position + (long) line * ALIGNMENT));
        }
        fetched = sum;
    }

    private void clearUntil(long end) {
        for (; cleared < end; cleared += ALIGNMENT) {
            memory.set(JAVA_INT_UNALIGNED, offsetOf(cleared), 0);
        }
    }

    private static long offsetOf(long position) {
        return FRAMES_OFFSET + (position & (CAPACITY - 1));
    }

    private boolean take(long flag) {
        return (int) INT.getOpaque(memory, flag) != 0 && (int) INT.getAndSet(memory, flag, 0) != 0;
    }

    private static int aligned(int bytes) {
        return (bytes + ALIGNMENT - 1) & -ALIGNMENT;
    }
}
