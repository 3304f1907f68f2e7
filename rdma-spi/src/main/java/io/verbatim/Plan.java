package io.verbatim;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** What fits a {@link Demand}, and what it costs. Immutable; providers build one with the {@code with} methods. */
public final class Plan {
    private final long maxQueuePairs;
    private final List<ResourcePool> pools;
    private final List<Memory> memory;
    private final Map<String, Long> figures;
    private final String basis;

    private Plan(long maxQueuePairs, List<ResourcePool> pools, List<Memory> memory, Map<String, Long> figures,
            String basis) {
        this.maxQueuePairs = maxQueuePairs;
        this.pools = pools;
        this.memory = memory;
        this.figures = figures;
        this.basis = basis;
    }

    /** Starts a plan; see {@link #maxQueuePairs()} and {@link #basis()}. */
    public static Plan of(long maxQueuePairs, String basis) {
        return new Plan(maxQueuePairs, List.of(), List.of(), Map.of(), basis);
    }

    public Plan withPool(ResourcePool pool) {
        return new Plan(maxQueuePairs, Stream.concat(pools.stream(), Stream.of(pool)).toList(), memory, figures, basis);
    }

    /** Adds a {@link Memory} item. */
    public Plan withMemory(String name, long count, long bytes, long pages) {
        Memory item = new Memory(name, count, bytes, pages);
        return new Plan(maxQueuePairs, pools, Stream.concat(memory.stream(), Stream.of(item)).toList(), figures, basis);
    }

    public Plan withFigure(String name, long value) {
        Map<String, Long> more = new LinkedHashMap<>(figures);
        more.put(name, value);
        return new Plan(maxQueuePairs, pools, memory, Collections.unmodifiableMap(more), basis);
    }

    /** How many queue pairs a device set up for the demand accepts: maybe fewer than were asked for, maybe more. */
    public long maxQueuePairs() {
        return maxQueuePairs;
    }

    /** The pools, with what the queue pairs that fit would use. */
    public List<ResourcePool> pools() {
        return pools;
    }

    public List<Memory> memory() {
        return memory;
    }

    public long totalBytes() {
        return memory.stream().mapToLong(Memory::bytes).sum();
    }

    /** Further numbers, whose names differ between providers. */
    public Map<String, Long> figures() {
        return figures;
    }

    /** Where the numbers come from, and what they leave out. */
    public String basis() {
        return basis;
    }

    @Override
    public String toString() {
        return "at most " + maxQueuePairs + " queue pairs; " + totalBytes() + " bytes; pools " + pools;
    }

    /** Host memory for one kind of element. */
    public static final class Memory {
        private final String name;
        private final long count;
        private final long bytes;
        private final long pages;

        private Memory(String name, long count, long bytes, long pages) {
            this.name = name;
            this.count = count;
            this.bytes = bytes;
            this.pages = pages;
        }

        public String name() {
            return name;
        }

        public long count() {
            return count;
        }

        /** For all the elements together. */
        public long bytes() {
            return bytes;
        }

        /** How many of the device's own pages map it; 0 if the device has none. */
        public long pages() {
            return pages;
        }
    }
}
