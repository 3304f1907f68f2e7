package io.verbatim.mlx5.driver;

import io.verbatim.mlx5.layout.ControlSegment;
import io.verbatim.mlx5.layout.Wqe;
import io.verbatim.uverbs.Mmio;
import io.verbatim.uverbs.driver.DeviceOrder;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * A register of a UAR that tells the adapter of new send WQEs. It takes the last WQE's head (a doorbell), or one whole
 * WQE (BlueFlame), which saves the adapter a read over PCIe. Successive rings go to alternate halves, so that the
 * processor cannot combine one's stores with the next one's.
 */
final class SendRegister {
    /** How queue pairs may use a register. */
    enum Use {
        /** One queue pair has it, so its own lock is enough. */
        DEDICATED,
        /** Several have it, and take turns under a lock. */
        SHARED,
        /** Doorbells only, always at one address. Each is a single store, so any number share it with no lock. */
        PLAIN
    }

    private final Mmio page;
    private final int uar;
    private final Use use;
    private final int halfSize;
    private final int largestPush;
    private final @Nullable Lock lock;
    private long offset;
    private int users;

    /**
     * @param offset where the even half lies in {@code page}; a multiple of the register's size
     * @param uar the adapter's number for the UAR, if the driver allocated it
     */
    SendRegister(Mmio page, long offset, int uar, Use use, int size, boolean blueFlame) {
        this.page = page;
        this.offset = offset;
        this.uar = uar;
        this.use = use;
        halfSize = use == Use.PLAIN ? 0 : size / 2;
        largestPush = blueFlame ? halfSize : 0;
        lock = use == Use.SHARED ? new ReentrantLock() : null;
    }

    /** Whether a lone WQE of this size goes by BlueFlame. A bare control segment has nothing to gain. */
    boolean canPush(int size) {
        return size > ControlSegment.SIZE && size <= largestPush;
    }

    /** Announces the WQEs up to the one with this head, at byte {@code start} of the ring. */
    void ring(long head, MemorySegment ring, long start, boolean push) {
        if (lock == null) {
            store(head, ring, start, push);
            return;
        }
        lock.lock();
        try {
            store(head, ring, start, push);
        } finally {
            lock.unlock();
        }
    }

    /** Whether {@link #pushBlock} may be used. */
    boolean pushesWithoutLock() {
        return lock == null && largestPush >= Wqe.BLOCK_SIZE;
    }

    /** Like {@link #ring} for one block, given as for {@link Mmio#storeLine}, which spares reading them back. */
    void pushBlock(long word0, long word1, long word2, long word3, long word4, long word5, long word6, long word7) {
        long half = offset;
        offset = half ^ halfSize;
        DeviceOrder.beforeWriteCombining();
        page.storeLine(half, word0, word1, word2, word3, word4, word5, word6, word7);
        page.flush();
    }

    private void store(long head, MemorySegment ring, long start, boolean push) {
        // Else the store could overtake the doorbell record, and the adapter would find nothing new.
        DeviceOrder.beforeWriteCombining();
        if (push) {
            long ringMask = ring.byteSize() - 1;
            for (int done = 0, size = ControlSegment.size(head); done < size; done += Wqe.BLOCK_SIZE) {
                page.copy64(offset + done, ring, (start + done) & ringMask, Wqe.BLOCK_SIZE);
            }
        } else {
            page.store64BigEndian(offset, head);
        }
        // Inside the lock: else these stores could linger in this processor while another's go out first.
        page.flush();
        if (halfSize != 0) {
            offset ^= halfSize;
        }
    }

    int uar() {
        return uar;
    }

    Use use() {
        return use;
    }

    /** How many queue pairs have it. Only control calls read and change this. */
    int users() {
        return users;
    }

    void addUser() {
        users++;
    }

    void removeUser() {
        users--;
    }
}
