package io.verbatim.softnic.link.local;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbatim.QueuePairType;
import io.verbatim.softnic.adapter.Buffers;
import io.verbatim.softnic.adapter.PackedSends;
import io.verbatim.softnic.adapter.Run;
import io.verbatim.softnic.adapter.SendEntry;
import io.verbatim.spi.SendWork;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Publishes an RC queue pair's short requests on a route, whose monitor guards it: sends in bundles, and each
 * write in a frame. The caller has addressed {@link Route#request}.
 */
final class Packer {
    /** After so many requests a run is shown, so that the peer can start on a long batch. */
    private static final int LONGEST_RUN = PackedSends.MOST_SENDS;

    private final Route route;
    private final Ring ring;
    private final RequestFrame frame;
    private final Receipts receipts;
    /**
     * Where sends are put together. Copied at once, their cache lines are taken from the reader together. Written into
     * the ring, with each send's bookkeeping in between, they would be taken one after another.
     */
    private final MemorySegment pack = Arena.ofAuto().allocate(PackedSends.LARGEST_BYTES, Ring.ALIGNMENT);
    private final Buffers packed = new Buffers();

    Packer(Route route, RequestFrame frame, Receipts receipts) {
        this.route = route;
        this.frame = frame;
        this.receipts = receipts;
        ring = route.outgoing;
    }

    /**
     * Takes as much of a run as is short and has room.
     *
     * @param base the number on the link of the queue pair's first request
     */
    void publish(Run run, int base) {
        boolean shown = false;
        int hidden = 0;
        for (SendWork work; (work = run.next()) != null && work.length(0) <= PackedSends.LONGEST && route.hasRoom(false)
                && receipts.hasRoom();) {
            hidden += work.operation().isWrite() ? appendWrite(run, work, base) : appendSends(run, base);
            if (hidden >= LONGEST_RUN) {
                shown = ring.show();
                hidden = 0;
            }
        }
        if (ring.show() || shown) {
            route.alertPeer();
        }
    }

    /** For a send that a bundle takes, with room in the ring and for a receipt. False if its data has vanished. */
    boolean publish(SendEntry send, Buffers data, int sequence) {
        int length = (int) send.length();
        if (!data.copyTo(packed.wrap(pack, PackedSends.WORD_BYTES, length))) {
            return false;
        }
        pack.set(JAVA_LONG, 0, PackedSends.word(send.operation(), length, send.solicited(), send.immediate()));
        frame.sequence = sequence;
        appendBundle(send.sequence(), 1, PackedSends.bytesFor(length), send.signaled());
        ring.show();
        route.alertPeer();
        return true;
    }

    private int appendSends(Run run, int base) {
        int count = run.pack(pack);
        if (count > 0) {
            frame.sequence = base + (int) run.packSequence();
            appendBundle(run.packSequence(), count, run.packBytes(), run.isPackSignaled());
        }
        return count;
    }

    private void appendBundle(long firstSequence, int count, int bytes, boolean signaled) {
        int bodyBytes = Math.max(0, Frame.WORDS_OFFSET + bytes - Frame.HEADER_BYTES);
        receipts.add(ring.endOfFrame(bodyBytes), frame, firstSequence, count, signaled);
        MemorySegment.copy(pack, 0, ring.memory(), ring.frame() + Frame.WORDS_OFFSET, bytes);
        frame.appendBundle(count, bodyBytes);
    }

    private int appendWrite(Run run, SendWork work, int base) {
        SendEntry write = run.take(work, ring.memory(), frame.payloadOffset());
        if (write == null) {
            return 0;
        }
        frame.sequence = base + (int) write.sequence();
        frame.payloadBytes = (int) write.length();
        frame.lent = false;
        frame.quiet = route.expectReceipt(write);
        frame.append(QueuePairType.RC, write.message());
        return 1;
    }
}
