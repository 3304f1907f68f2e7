package io.verbatim.softnic.link.local;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbatim.softnic.adapter.Buffers;
import io.verbatim.softnic.adapter.SoftRegion;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The payload of a frame whose data stays in a shared region of the sender, from where the responder copies it once. It
 * does so inside the sender's {@link Gate}, so a request that has been flushed no longer reads its buffer. An instance
 * is a responder's view of the loan that it is serving.
 *
 * <pre>
 * 0                  8             16    20
 * +------------------+-------------+-----+---------+
 * | offset in region | gate, token | key | padding |
 * +------------------+-------------+-----+---------+
 * </pre>
 *
 * The padding grows with the data, so that a full ring stands for a bounded amount of work.
 */
final class Loan implements Buffers.Guard {
    /** Below this, a second copy costs less than the gate. */
    static final int LEAST_BYTES = 2048;
    private static final int DATA_PER_PAYLOAD = 64;
    private static final int LARGEST_BYTES = Frame.LARGEST_PAYLOAD * DATA_PER_PAYLOAD;
    private static final int GATE_OFFSET = 8;
    private static final int KEY_OFFSET = 16;
    private static final int LEAST_PAYLOAD = 20;

    private final Buffers data = new Buffers(this);
    private @Nullable Gate gate;
    private MappedRegions.@Nullable Mapped region;

    /** How much of a message the loan at this offset covers. */
    static int bytesAt(long length, long offset) {
        return (int) Math.min(LARGEST_BYTES, length - offset);
    }

    static int payloadBytes(int dataBytes) {
        return Math.max(LEAST_PAYLOAD, dataBytes / DATA_PER_PAYLOAD);
    }

    static void write(RequestFrame frame, int key, long offset, Gate gate) {
        MemorySegment memory = frame.memory();
        long at = frame.payloadOffset();
        memory.set(JAVA_LONG, at, offset);
        memory.set(JAVA_LONG, at + GATE_OFFSET, Frame.pair(gate.slot, gate.token));
        memory.set(JAVA_INT, at + KEY_OFFSET, key);
    }

    /** The data of a frame that was read; null if the sender has closed its region since. */
    @SuppressWarnings("ReferenceEquality") // Storing the same reference again would cost a GC barrier.
    @Nullable
    Buffers read(RequestFrame frame, Session session) {
        MemorySegment memory = frame.memory();
        long at = frame.payloadOffset();
        long offset = memory.get(JAVA_LONG, at);
        long named = memory.get(JAVA_LONG, at + GATE_OFFSET);
        MappedRegions.Mapped lender = session.regions.get(memory.get(JAVA_INT, at + KEY_OFFSET));
        if (lender == null) {
            return null;
        }
        if (!SoftRegion.encloses(0, lender.length(), offset, frame.dataBytes())) {
            throw new PeerFault("it lent " + frame.dataBytes() + " bytes at " + offset + " of " + lender.length());
        }
        if (gate == null || !session.gates.isPeers(gate) || Frame.pair(gate.slot, gate.token) != named) {
            gate = session.gates.peers((int) named, Frame.high(named));
        }
        if (region != lender) {
            region = lender;
        }
        return data.wrap(lender.memory(), offset, frame.dataBytes());
    }

    @Override
    public boolean enter() {
        return Objects.requireNonNull(region).isRegistered() && Objects.requireNonNull(gate).enter();
    }

    @Override
    public void leave() {
        Objects.requireNonNull(gate).leave();
    }
}
