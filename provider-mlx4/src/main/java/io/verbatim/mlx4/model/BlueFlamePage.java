package io.verbatim.mlx4.model;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbatim.mlx4.layout.ControlSegment;
import io.verbatim.mlx4.layout.Wqe;
import io.verbatim.softnic.model.DeviceFault;
import io.verbatim.uverbs.RegisterSink;
import io.verbatim.uverbs.driver.Sizes;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;

/**
 * The write-combining page of a context. Each half of a register collects one WQE, in whole chunks and in order. The
 * stores linger until they are flushed, as they may in a processor. It takes no lock, so that it shows when two threads
 * use one register at once.
 */
final class BlueFlamePage implements RegisterSink {
    static final int REGISTER_SIZE = 512;

    private static final int HALF_SIZE = REGISTER_SIZE / 2;
    private static final ValueLayout.OfLong STORED = JAVA_LONG.withOrder(ByteOrder.LITTLE_ENDIAN);

    private final Host host;
    private final MemorySegment wqe = Arena.ofAuto().allocate(HALF_SIZE, Long.BYTES);
    private long start;
    private int length;

    BlueFlamePage(Host host) {
        this.host = host;
    }

    @Override
    public void store32(long offset, int bytes) {
        throw new DeviceFault("BlueFlame takes stores of 64 bits");
    }

    @Override
    public void store64(long offset, long bytes) {
        if (length == 0) {
            start = offset - offset % HALF_SIZE;
        }
        if (offset != start + length || length == HALF_SIZE) {
            int collected = length;
            length = 0;
            throw new DeviceFault(
                    "BlueFlame has %d unflushed bytes from offset %#x, and this store does not continue them"
                            .formatted(collected, start));
        }
        wqe.set(STORED, length, bytes);
        length += Long.BYTES;
    }

    @Override
    public void flush() {
        int collected = length;
        if (collected == 0) {
            return;
        }
        length = 0;
        int size = ControlSegment.size(wqe, 0);
        if (collected != Sizes.align(size, Wqe.CHUNK_SIZE)) {
            throw new DeviceFault("BlueFlame got %d bytes for a WQE of %d, and not its whole chunks of 64"
                    .formatted(collected, size));
        }
        KernelQueuePair queuePair = host.queuePair(ControlSegment.queuePair(wqe, 0));
        host.counters().blueFlameWqes.increment();
        queuePair.push(wqe);
    }
}
