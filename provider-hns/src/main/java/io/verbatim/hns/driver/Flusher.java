package io.verbatim.hns.driver;

import static io.verbatim.uverbs.layout.LittleEndian.pair;

import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairState;
import io.verbatim.VerbsException;
import io.verbatim.hns.layout.Doorbell;
import io.verbatim.spi.QueuePairDriver;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicReference;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gets a failed queue pair's requests flushed. The adapter flushes only as far as the kernel tells it, and the kernel
 * reads that from the doorbell records each time it is asked to enter ERROR. So the driver asks after an error entry,
 * and again after each later post.
 */
final class Flusher {
    private static final Logger LOG = LoggerFactory.getLogger(Flusher.class);
    private static final QueuePairChange TO_ERROR = QueuePairChange.to(QueuePairState.ERROR);

    private enum Health {
        SOUND,
        /** An asynchronous event came. It may be harmless, or date from before a reset. */
        SUSPECT,
        FAILED
    }

    private final QueuePairDriver queuePair;
    private final MemorySegment sendRecord;
    private final MemorySegment receiveRecord;
    private final AtomicReference<Health> health = new AtomicReference<>(Health.SOUND);
    private volatile long recordsAtFlush;

    /** Without a receive ring, both records are that of the send ring. */
    Flusher(QueuePairDriver queuePair, MemorySegment sendRecord, MemorySegment receiveRecord) {
        this.queuePair = queuePair;
        this.sendRecord = sendRecord;
        this.receiveRecord = receiveRecord;
    }

    void onEvent() {
        health.compareAndSet(Health.SOUND, Health.SUSPECT);
    }

    void afterPost() {
        if (health.get() != Health.SOUND) {
            flushIfFailed();
        }
    }

    /** Does not throw: the post or poll that it is part of has already taken effect. */
    void flush() {
        try {
            queuePair.modify(TO_ERROR);
        } catch (VerbsException refused) {
            warn(refused);
        }
    }

    void beforeEnteringError() {
        recordsAtFlush = records();
    }

    /** A post that ran beside the command may have missed both the kernel's reading and the change of health. */
    void afterEnteringError() {
        if (health.getAndSet(Health.FAILED) != Health.FAILED && records() != recordsAtFlush) {
            flush();
        }
    }

    /** The kernel leaves an application's records alone, and the adapter would take their counts for new requests. */
    void rewind() {
        Doorbell.setRecord(sendRecord, 0);
        Doorbell.setRecord(receiveRecord, 0);
        health.set(Health.SOUND);
    }

    private void flushIfFailed() {
        try {
            if (!health.compareAndSet(Health.SUSPECT, Health.SOUND) || queuePair.state() == QueuePairState.ERROR) {
                queuePair.modify(TO_ERROR);
            }
        } catch (VerbsException refused) {
            warn(refused);
        }
    }

    private long records() {
        return pair(Doorbell.readRecord(sendRecord), Doorbell.readRecord(receiveRecord));
    }

    private void warn(VerbsException refused) {
        LOG.warn("The requests of queue pair 0x{} may never complete: {}", Integer.toHexString(queuePair.number()),
                refused.getMessage());
    }
}
