package com.example.verbs.atomics;

import io.verbatim.MaskedAtomics;
import io.verbatim.RemoteMemory;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

/** Four 16-bit counters in one remote word. They change together in one step, and each wraps around by itself. */
public final class PackedCounters {
    private static final int COUNTERS = 4;
    private static final int BITS = 16;
    private static final long MASK = 0xffff;
    /** The top bit of each counter, out of which no carry passes. */
    private static final long BOUNDARIES = 0x8000_8000_8000_8000L;

    private final MaskedAtomics atomics;
    private final RemoteMemory word;
    private final Duration timeout;

    public PackedCounters(MaskedAtomics atomics, RemoteMemory word, Duration timeout) {
        this.atomics = atomics;
        this.word = word;
        this.timeout = timeout;
    }

    /** The amounts may be negative. Returns the counters as they were before. */
    public List<Integer> add(int first, int second, int third, int fourth) throws InterruptedException {
        long amounts = (first & MASK) | (second & MASK) << BITS | (third & MASK) << (2 * BITS)
                | (fourth & MASK) << (3 * BITS);
        long old = atomics.fetchAndAdd(word, 0, amounts, BOUNDARIES, timeout);
        return IntStream.range(0, COUNTERS).mapToObj(index -> (int) ((old >>> (index * BITS)) & MASK)).toList();
    }

    public List<Integer> get() throws InterruptedException {
        return add(0, 0, 0, 0);
    }
}
