package io.verbatim.ibverbs;

import io.verbatim.CompletionStatus;
import io.verbatim.ibverbs.abi.WorkStructs.Wc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * The {@code ibv_wc} entries that have left the library and not yet reached the core, oldest first. Usually that is
 * only the batch being polled; it grows when a queue pair's entries have to be taken out or made up. Not thread-safe.
 */
final class CompletionBuffer {
    static final int BATCH = 32;

    private static final long ENTRY = Wc.STRUCT.size();

    private MemorySegment memory = Wc.STRUCT.allocate(Arena.ofAuto(), BATCH);
    private long head;
    private long tail;

    /** Valid until the next {@link #reserve}. */
    MemorySegment memory() {
        return memory;
    }

    boolean isEmpty() {
        return head == tail;
    }

    /** Removes the oldest entry, and returns its offset. */
    long take() {
        head += ENTRY;
        return head - ENTRY;
    }

    /** Makes room for more entries, and returns the offset at which to write them before {@link #added}. */
    long reserve(int count) {
        long held = tail - head;
        long needed = held + count * ENTRY;
        if (held == 0 || head + needed > memory.byteSize()) {
            MemorySegment target =
                    needed > memory.byteSize() ? Arena.ofAuto().allocate(2 * needed, Long.BYTES) : memory;
            if (held > 0) {
                MemorySegment.copy(memory, head, target, 0, held);
            }
            memory = target;
            head = 0;
            tail = held;
        }
        return tail;
    }

    void added(int count) {
        tail += count * ENTRY;
    }

    void addFlushed(int queuePair, long id) {
        long at = reserve(1);
        Wc.WR_ID.set(memory, at, id);
        Wc.STATUS.set(memory, at, CompletionStatus.WR_FLUSH_ERR.code());
        Wc.VENDOR_ERR.set(memory, at, 0);
        Wc.QP_NUM.set(memory, at, queuePair);
        added(1);
    }

    void removeAll(int queuePair) {
        long kept = head;
        for (long at = head; at < tail; at += ENTRY) {
            if (Wc.QP_NUM.get(memory, at) != queuePair) {
                MemorySegment.copy(memory, at, memory, kept, ENTRY);
                kept += ENTRY;
            }
        }
        tail = kept;
    }
}
