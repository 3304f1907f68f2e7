package io.verbatim.qed.driver;

import io.verbatim.qed.abi.ContextAbi;
import io.verbatim.qed.layout.Chain;
import io.verbatim.qed.layout.Dpm;
import io.verbatim.qed.layout.SendWqe;
import io.verbatim.uverbs.Mmio;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Pushes a request that is already in its ring through the doorbell page, in place of a doorbell. All queue pairs of a
 * context share the one window. A thread that finds it busy does not wait, for a plain doorbell always serves.
 */
final class DpmWindow {
    /** What a push returns if it stored nothing. No header is 0. */
    static final long NOT_PUSHED = 0;
    private static final int NEVER = -1;
    /** A request with one buffer. */
    private static final int USUAL_ELEMENTS = SendWqe.FIXED_ELEMENTS + 1;
    private static final int USUAL_BYTES = USUAL_ELEMENTS * Chain.ELEMENT;

    private final Mmio page;
    private final int legacyLimit;
    private final int enhancedLimit;
    private final int transactionMask;
    private final boolean alwaysAcknowledge;
    /** Taking it is a locked instruction, and so also the barrier between the ring and the write-combined stores. */
    private final AtomicBoolean busy = new AtomicBoolean();

    /** @param context the kernel's reply to {@code GET_CONTEXT} */
    DpmWindow(Mmio page, MemorySegment context, boolean iwarp, boolean wanted) {
        this.page = page;
        int flags = wanted ? ContextAbi.DPM.get(context) : 0;
        boolean sized = (flags & ContextAbi.HAS_DPM_SIZES) != 0;
        int legacy = sized ? ContextAbi.LEGACY_LIMIT.get(context) : ContextAbi.USUAL_LEGACY_LIMIT;
        // Some kernels give the other two sizes and not this one.
        int enhanced = sized && ContextAbi.ENHANCED_LIMIT.get(context) != 0
                ? ContextAbi.ENHANCED_LIMIT.get(context)
                : ContextAbi.USUAL_ENHANCED_LIMIT;
        int transaction = sized ? ContextAbi.TRANSACTION_SIZE.get(context) : ContextAbi.USUAL_TRANSACTION_SIZE;
        legacyLimit = (flags & (iwarp ? ContextAbi.IWARP_LEGACY : ContextAbi.ROCE_LEGACY)) != 0 ? legacy : NEVER;
        enhancedLimit = !iwarp && (flags & ContextAbi.ROCE_ENHANCED) != 0 ? enhanced : NEVER;
        transactionMask = Integer.highestOneBit(Math.max(Long.BYTES, transaction)) - 1;
        alwaysAcknowledge = (flags & ContextAbi.HAS_ACKNOWLEDGE_BIT) != 0;
    }

    /** Pushes the WQE at {@code wqe}, which has {@code length} bytes in buffers. Returns the burst's header. */
    long pushWqe(Chain chain, int wqe, int control, long length, int doorbell) {
        if (length > legacyLimit || !busy.compareAndSet(false, true)) {
            return NOT_PUSHED;
        }
        try {
            int elements = SendWqe.size(control);
            long header = Dpm.legacyHeader(doorbell, elements);
            if (elements == USUAL_ELEMENTS && wqe <= chain.bytes() - USUAL_BYTES && transactionMask >= USUAL_BYTES) {
                putUsualWqe(header, chain, wqe);
            } else {
                putWqe(header, chain, wqe, elements);
            }
            page.flush();
            return header;
        } finally {
            busy.setRelease(false);
        }
    }

    /** Pushes the packet of the WQE at {@code wqe}, which has {@code length} bytes inline. Returns the header. */
    long pushPacket(Chain chain, int wqe, int control, int length, int doorbell) {
        if (length > enhancedLimit || !busy.compareAndSet(false, true)) {
            return NOT_PUSHED;
        }
        try {
            long header = Dpm.enhancedHeader(doorbell, control, length, alwaysAcknowledge);
            page.store64LittleEndian(0, header);
            putPacket(chain, wqe, SendWqe.type(control), length, Dpm.words(header) * Long.BYTES);
            page.flush();
            return header;
        } finally {
            busy.setRelease(false);
        }
    }

    private void putWqe(long header, Chain chain, int wqe, int elements) {
        page.store64LittleEndian(0, header);
        int offset = Long.BYTES;
        for (int i = 0, at = wqe; i < elements; i++, at = chain.next(at)) {
            offset = put(offset, reversed(chain, at));
            offset = put(offset, reversed(chain, at + Long.BYTES));
        }
    }

    /** What {@link #putWqe} does for one that neither wraps nor spans transactions, in a straight line. */
    private void putUsualWqe(long header, Chain chain, int wqe) {
        page.storeSevenWords(0, header, reversed(chain, wqe), reversed(chain, wqe + 8),
                reversed(chain, wqe + 16), reversed(chain, wqe + 24), reversed(chain, wqe + 32),
                reversed(chain, wqe + 40));
    }

    private static long reversed(Chain chain, int at) {
        return Long.reverseBytes(chain.word(at));
    }

    /** Works on big-endian words, which is what the ring's reversed inline data reads as. */
    private void putPacket(Chain chain, int wqe, int type, int length, int end) {
        MemorySegment ring = chain.memory();
        int second = chain.next(wqe);
        int offset = Long.BYTES;
        if (!SendWqe.isSend(type)) {
            offset = put(offset, Long.reverseBytes(SendWqe.remoteAddress(ring, second)));
            offset = put(offset, Long.reverseBytes((long) SendWqe.remoteKey(ring, second) << Integer.SIZE | length));
        }
        // An immediate or key moves the data by half a word, so each word's second half is carried into the next.
        boolean shifted = SendWqe.hasImmediateOrKey(type);
        long carried = SendWqe.immediateOrKey(ring, wqe);
        for (int at = chain.next(second), left = length; offset < end; left -= Long.BYTES) {
            long data = left <= 0 ? 0 : firstBytes(chain.word(at), left);
            offset = put(offset, Long.reverseBytes(shifted ? carried << Integer.SIZE | data >>> Integer.SIZE : data));
            carried = data;
            at = chain.advance(at, Long.BYTES);
        }
    }

    /** Past the data's end, an element holds whatever the last lap left. */
    private static long firstBytes(long word, int count) {
        return count >= Long.BYTES ? word : word & ~(-1L >>> (count * Byte.SIZE));
    }

    private int put(int offset, long word) {
        if ((offset & transactionMask) == 0) {
            page.flush(); // Else the transaction before could reach the device after this one.
        }
        page.store64LittleEndian(offset, word);
        return offset + Long.BYTES;
    }
}
