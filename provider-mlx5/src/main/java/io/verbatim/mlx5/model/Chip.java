package io.verbatim.mlx5.model;

import io.verbatim.softnic.model.IdPool;
import io.verbatim.uverbs.driver.NumberTable;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.LongAdder;

/** What all contexts of one adapter share: its UARs, the queues that a doorbell can name, and its counts. */
final class Chip {
    static final int REGISTER_SIZE = 512;

    private static final int UARS = 4096;

    enum Count {
        /** Send doorbells of 8 bytes. */
        SEND_DOORBELLS,
        /** WQEs that came whole through a register. */
        BLUE_FLAME_PUSHES,
        /** Doorbells that came through another UAR than their queue's, and were ignored. */
        FOREIGN_DOORBELLS,
        /** Doorbells for queues that do not exist. */
        STRAY_DOORBELLS,
        /** Arm requests from before the queue's last event, which were ignored. */
        STALE_ARMS,
        /** Payloads that went into a CQE. */
        SCATTERED_TO_CQE,
        EVENT_QUEUE_DOORBELLS
    }

    /** Something with a doorbell. */
    interface Queue {
        /** The only UAR through which its doorbells count. */
        int uar();
    }

    final IdPool uars = new IdPool("UAR pages", UARS, 0);
    final NumberTable<SendRing> sendRings = new NumberTable<>();
    final NumberTable<CompletionRing> completionRings = new NumberTable<>();
    final NumberTable<EventRing> eventRings = new NumberTable<>();
    private final Map<Count, LongAdder> counts = new EnumMap<>(Count.class);

    Chip() {
        for (Count count : Count.values()) {
            counts.put(count, new LongAdder());
        }
    }

    @SuppressWarnings("NullAway") // The constructor fills the map.
    void count(Count count) {
        counts.get(count).increment();
    }

    Map<String, Long> counters() {
        Map<String, Long> byName = new TreeMap<>();
        counts.forEach((count, sum) -> byName.put(count.name().toLowerCase(Locale.ROOT), sum.sum()));
        return byName;
    }
}
