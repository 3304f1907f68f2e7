package io.verbatim.softnic.link.roce;

import io.verbatim.Operation;
import io.verbatim.softnic.adapter.Message;
import java.util.stream.Stream;

/** The latest reads and atomics that a responder took: as many as its peer may be waiting for. */
final class FetchHistory {
    /** Reused. */
    private static final class Fetch {
        Operation operation = Operation.VENDOR;
        long packet;
        int key;
        long address;
        long length;
        long original;
    }

    private Fetch[] ring = {};
    private int oldest;

    /** Forgets all. */
    void restart(int depth) {
        ring = Stream.generate(Fetch::new).limit(depth).toArray(Fetch[]::new);
        oldest = 0;
    }

    int depth() {
        return ring.length;
    }

    /** @param packet its number, not wrapped, so that an old entry cannot match on the numbers' next lap */
    void add(long packet, Message request) {
        Fetch fetch = ring[oldest];
        oldest = (oldest + 1) % ring.length;
        fetch.operation = request.operation;
        fetch.packet = packet;
        fetch.key = request.remoteKey;
        fetch.address = request.remoteAddress;
        fetch.length = request.length;
        fetch.original = request.original;
    }

    /** Whether this repeats one of them, or asks for the rest of a read. If so, an atomic gets its first result. */
    boolean recall(long packet, Message request, int mtu) {
        for (Fetch fetch : ring) {
            long skipped = (packet - fetch.packet) * mtu;
            if (fetch.operation == request.operation && fetch.key == request.remoteKey
                    && (skipped == 0 || (skipped > 0 && skipped < fetch.length))
                    && request.remoteAddress == fetch.address + skipped && request.length <= fetch.length - skipped) {
                request.original = fetch.original;
                return true;
            }
        }
        return false;
    }
}
