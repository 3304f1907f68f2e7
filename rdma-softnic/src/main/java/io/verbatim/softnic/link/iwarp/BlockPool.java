package io.verbatim.softnic.link.iwarp;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Lends blocks to connections, which hold one in each direction only while bytes wait there. Thread-safe.
 */
final class BlockPool {
    /** The largest FPDU fits, and so do four of loopback's with a Terminate behind them. */
    static final int BLOCK_BYTES = 65 * 1024;
    private static final int MOST_SPARES = 256;

    private final Deque<Block> spares = new ArrayDeque<>();

    Block take() {
        Block spare;
        synchronized (spares) {
            spare = spares.pollFirst();
        }
        return spare != null ? spare : new Block(ByteBuffer.allocateDirect(BLOCK_BYTES));
    }

    void give(Block block) {
        block.start = 0;
        block.end = 0;
        synchronized (spares) {
            if (spares.size() < MOST_SPARES) {
                spares.addFirst(block);
            }
        }
    }
}
