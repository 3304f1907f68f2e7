package io.verbatim.softnic.link.iwarp;

import io.verbatim.softnic.adapter.Buffers;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The segments of one connection that TCP has not taken yet: at most a block of them. A caller fills in a segment's
 * payload, and then appends it.
 */
final class Output {
    private final IwarpLink link;
    private final Wire wire;
    private final Segment header = new Segment();
    private final Fpdu fpdu = new Fpdu();
    private final Buffers payload = new Buffers();
    private final int[] sequences = new int[Opcode.QUEUES];
    private @Nullable Block block;

    Output(IwarpLink link, Wire wire) {
        this.link = link;
        this.wire = wire;
        Arrays.fill(sequences, Segment.FIRST_SEQUENCE);
    }

    boolean isEmpty() {
        return block == null || block.waiting() == 0;
    }

    /** Whether the largest segment fits, and still leaves room for a Terminate. */
    boolean hasRoom() {
        return block == null || block.room() >= link.fpduBytes + Terminate.ROOM_BYTES;
    }

    /** How many of a message's remaining bytes the next segment takes. */
    int fitting(Opcode opcode, long remaining) {
        return (int) Math.min(remaining, link.fpduBytes - Segment.payloadOffset(opcode) - Fpdu.CRC_BYTES);
    }

    ByteBuffer bytes() {
        return block().bytes;
    }

    /** Where in {@link #bytes} the next segment's payload goes. */
    int payloadAt(Opcode opcode) {
        return block().end + Segment.payloadOffset(opcode);
    }

    /** The same place, as the target of a copy. */
    Buffers payload(Opcode opcode, int payloadBytes) {
        return payload.wrap(block().memory, payloadAt(opcode), payloadBytes);
    }

    /** The sequence that the next untagged message of this kind gets. */
    int sequence(Opcode opcode) {
        return sequences[opcode.queue];
    }

    /** Appends an untagged message that is one segment. */
    void append(Opcode opcode, int payloadBytes) {
        append(opcode, 0, 0, payloadBytes, true);
    }

    /** The arguments are those of {@link Segment}. */
    void append(Opcode opcode, int key, long offset, int payloadBytes, boolean last) {
        header.opcode = opcode;
        header.key = key;
        header.offset = offset;
        header.payloadBytes = payloadBytes;
        header.last = last;
        if (!opcode.isTagged()) {
            header.sequence = last ? sequences[opcode.queue]++ : sequences[opcode.queue];
        }
        Block target = block();
        int from = target.end;
        fpdu.seal(target, header.encode(target.bytes, from));
        wire.capture(true, target, from, target.end - from);
        link.counts.count(opcode == Opcode.TERMINATE ? Event.TERMINATES_SENT : Event.SEGMENTS_SENT);
    }

    /** Returns how many bytes TCP took. */
    int flush() throws IOException {
        Block waiting = block;
        if (waiting == null) {
            return 0;
        }
        int count = waiting.waiting() == 0 ? 0 : wire.write(waiting);
        if (waiting.waiting() == 0) {
            discard();
        }
        return count;
    }

    void discard() {
        if (block != null) {
            link.blocks.give(block);
            block = null;
        }
    }

    private Block block() {
        if (block == null) {
            block = link.blocks.take();
        }
        return block;
    }
}
