package io.verbatim.uverbs.driver;

import io.verbatim.uverbs.kernel.DmaBuffer;
import io.verbatim.uverbs.kernel.Uverbs;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/**
 * Hands out doorbell records of one size. The kernel pins a whole page for a record, so records share pages; a page is
 * freed with its last record. Thread-safe.
 */
final class DoorbellRecords {
    private record Page(DmaBuffer memory, BitSet used) {
    }

    private final Uverbs uverbs;
    private final int recordBytes;
    private final int recordsPerPage;
    private final List<Page> pagesWithRoom = new ArrayList<>();

    /** The size is a power of two of at most a page. */
    DoorbellRecords(Uverbs uverbs, int recordBytes) {
        this.uverbs = uverbs;
        this.recordBytes = recordBytes;
        this.recordsPerPage = uverbs.pageSize() / recordBytes;
    }

    /** A zeroed record, aligned to its size. Closing it gives it back. */
    synchronized DmaBuffer allocate() {
        if (pagesWithRoom.isEmpty()) {
            pagesWithRoom.add(new Page(uverbs.allocateDma(uverbs.pageSize()), new BitSet(recordsPerPage)));
        }
        Page page = pagesWithRoom.getLast();
        int index = page.used.nextClearBit(0);
        page.used.set(index);
        if (page.used.cardinality() == recordsPerPage) {
            pagesWithRoom.removeLast();
        }
        MemorySegment record = page.memory.segment().asSlice((long) index * recordBytes, recordBytes);
        return new DmaBuffer(record.fill((byte) 0), () -> release(page, index));
    }

    private synchronized void release(Page page, int index) {
        if (page.used.cardinality() == recordsPerPage) {
            pagesWithRoom.add(page);
        }
        page.used.clear(index);
        if (page.used.isEmpty()) {
            pagesWithRoom.remove(page);
            page.memory.close();
        }
    }
}
