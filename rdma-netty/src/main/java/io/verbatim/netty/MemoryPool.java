package io.verbatim.netty;

import io.verbatim.Device;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import java.util.ArrayDeque;
import java.util.Iterator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Lends channels their registered memory within a limit, and keeps some that came back, since registering is slow. */
final class MemoryPool implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(MemoryPool.class);
    private static final int MOST_SPARES = 32;

    private final Device device;
    private final long limit;
    /** Newest first. */
    private final ArrayDeque<ChannelMemory> spares = new ArrayDeque<>();
    private long lentBytes;
    private long spareBytes;
    private boolean warned;

    MemoryPool(Device device, long limit) {
        this.device = device;
        this.limit = limit;
    }

    /** The memory may be smaller than wanted. Throws with the reason {@code EXHAUSTED} if not even that is left. */
    synchronized ChannelMemory take(BufferSizes wanted) {
        BufferSizes small = wanted.small();
        if (wanted.equals(small)) {
            return lend(small);
        }
        String shortage = "Channels would hold over half of RdmaIoOptions.withMemoryLimit, " + limit + " bytes.";
        if (lentBytes + wanted.registeredBytes() <= limit / 2) {
            try {
                return lend(wanted);
            } catch (VerbsException refusal) {
                if (refusal.reason() != Reason.EXHAUSTED) {
                    throw refusal;
                }
                shortage = refusal.getMessage();
            }
        }
        if (!warned) {
            warned = true;
            LOG.warn("New channels get small buffers, and are slower, while memory is short. {}", shortage);
        }
        return lend(small);
    }

    /** No queue pair may be left in its domain. */
    synchronized void giveBack(ChannelMemory memory) {
        lentBytes -= memory.sizes.registeredBytes();
        spareBytes += memory.sizes.registeredBytes();
        spares.addFirst(memory);
        if (spares.size() > MOST_SPARES) {
            freeOldestSpare();
        }
    }

    @Override
    public synchronized void close() {
        freeSpares();
    }

    private ChannelMemory lend(BufferSizes sizes) {
        long bytes = sizes.registeredBytes();
        if (lentBytes + bytes > limit) {
            throw new VerbsException(Reason.EXHAUSTED, "Channels use up the limit of " + limit
                    + " bytes of registered memory. Close some, or raise RdmaIoOptions.withMemoryLimit.");
        }
        ChannelMemory memory = reuseOrRegister(sizes);
        lentBytes += bytes;
        return memory;
    }

    private ChannelMemory reuseOrRegister(BufferSizes sizes) {
        for (Iterator<ChannelMemory> each = spares.iterator(); each.hasNext();) {
            ChannelMemory spare = each.next();
            if (spare.sizes.equals(sizes)) {
                each.remove();
                spareBytes -= sizes.registeredBytes();
                spare.wipeWindow();
                return spare;
            }
        }
        while (lentBytes + spareBytes + sizes.registeredBytes() > limit) {
            freeOldestSpare();
        }
        try {
            return new ChannelMemory(device, sizes);
        } catch (VerbsException refusal) {
            if (refusal.reason() != Reason.EXHAUSTED || spares.isEmpty()) {
                throw refusal;
            }
            freeSpares();
            return new ChannelMemory(device, sizes);
        }
    }

    private void freeSpares() {
        while (!spares.isEmpty()) {
            freeOldestSpare();
        }
    }

    private void freeOldestSpare() {
        ChannelMemory oldest = spares.removeLast();
        spareBytes -= oldest.sizes.registeredBytes();
        oldest.close();
    }
}
