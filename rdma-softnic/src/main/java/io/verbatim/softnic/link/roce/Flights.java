package io.verbatim.softnic.link.roce;

import io.verbatim.softnic.adapter.SendEntry;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The requests that an RC sender has numbered and that are not yet acknowledged, oldest first. Packet numbers here do
 * not wrap; the wire gets their low bits.
 */
final class Flights {
    /** A long read is asked for in pieces of this many packets, so that the send window holds its answers back too. */
    static final int READ_PIECE_PACKETS = 16;

    /** One request and its packets. Reused. */
    static final class Flight {
        SendEntry request;
        long first;
        long end;
        /** How many read and atomic requests the connection has made before it. */
        private long fetchesBefore;

        private Flight(SendEntry request) {
            this.request = request;
        }

        /** Counts the read and atomic requests before the one that this packet belongs to. */
        long fetchesBefore(long packet) {
            return fetchesBefore + (request.fetches() ? (packet - first) / READ_PIECE_PACKETS : 0);
        }

        /** The number after those that one packet on the wire stands for: more than one if it asks for a read. */
        long endOfStep(long packet) {
            return request.fetches()
                    ? Math.min(end, packet + READ_PIECE_PACKETS - (packet - first) % READ_PIECE_PACKETS)
                    : packet + 1;
        }
    }

    private @Nullable Flight[] ring = new Flight[1];
    private int head;
    private int count;
    private long end;
    private long fetches;
    private long nextSequence;

    /** Forgets every request. The next has the sequence 0, and its first packet this number. */
    void restart(long packet) {
        count = 0;
        end = packet;
        nextSequence = 0;
    }

    boolean isEmpty() {
        return count == 0;
    }

    /** The number that the next request's first packet gets. */
    long end() {
        return end;
    }

    boolean isNew(SendEntry request) {
        return request.sequence() >= nextSequence;
    }

    void add(SendEntry request, int mtu) {
        if (count == ring.length) {
            grow();
        }
        int slot = slotOf(count++);
        Flight flight = ring[slot];
        if (flight == null) {
            flight = new Flight(request);
            ring[slot] = flight;
        }
        int packets = Psn.packets(request.length(), mtu);
        flight.request = request;
        flight.first = end;
        end += packets;
        flight.end = end;
        flight.fetchesBefore = fetches;
        fetches += request.fetches() ? Math.ceilDiv(packets, READ_PIECE_PACKETS) : 0;
        nextSequence = request.sequence() + 1;
    }

    Flight oldest() {
        return at(0);
    }

    void removeOldest() {
        head = slotOf(1);
        count--;
    }

    /** The sequence of the last request that has been removed. */
    long lastFinished() {
        return nextSequence - count - 1;
    }

    /** The search starts with the newest, which is the one unless packets are being sent again. */
    Flight holding(long packet) {
        int index = count - 1;
        while (at(index).first > packet) {
            index--;
        }
        return at(index);
    }

    private Flight at(int index) {
        return Objects.requireNonNull(ring[slotOf(index)]);
    }

    private int slotOf(int index) {
        return (head + index) & (ring.length - 1);
    }

    private void grow() {
        @Nullable
        Flight[] larger = new Flight[ring.length * 2];
        for (int i = 0; i < count; i++) {
            larger[i] = at(i);
        }
        ring = larger;
        head = 0;
    }
}
