package io.verbatim.softnic.link.roce;

import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;

/** What the link counts beside the adapter. Thread-safe. */
final class PacketCounts {
    /** Users see the names in lower case, so they must not change. */
    enum Event {
        PACKETS_SENT,
        PACKETS_RECEIVED,
        /** Requests' packets that had been sent before. */
        PACKETS_RESENT,
        /** The socket had no room, or the destination cannot be reached from this address. */
        PACKETS_UNSENT,
        /** Too short or long, or of an unknown opcode, version or partition. */
        PACKETS_MALFORMED,
        PACKETS_CORRUPT,
        /** For no queue pair that could take them, or from anyone but its peer. */
        PACKETS_STRAY,
        PACKETS_OUT_OF_SEQUENCE,
        DUPLICATE_REQUESTS,
        SEQUENCE_NAKS_SENT,
        SEQUENCE_NAKS_RECEIVED,
        /** Requests that a peer refused for good. */
        NAKS_RECEIVED
    }

    private final LongAdder[] counts = Stream.generate(LongAdder::new).limit(Event.values().length)
            .toArray(LongAdder[]::new);

    void count(Event event) {
        counts[event.ordinal()].increment();
    }

    Map<String, Long> snapshot() {
        Map<String, Long> all = new LinkedHashMap<>();
        for (Event event : Event.values()) {
            all.put(event.name().toLowerCase(Locale.ROOT), counts[event.ordinal()].sum());
        }
        return all;
    }
}
