package io.verbatim.hns.model;

import static io.verbatim.uverbs.layout.LittleEndian.LE64;

import io.verbatim.hns.layout.SendWqe;
import io.verbatim.softnic.model.DeviceFault;
import io.verbatim.uverbs.RegisterSink;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** A queue pair's own page. Its first word takes a doorbell, or, with the flag set, the start of a whole WQE. */
final class DirectPage implements RegisterSink {
    private final KernelQueuePair queuePair;
    private final MemorySegment wqe = Arena.ofAuto().allocate(SendWqe.SIZE, Long.BYTES);
    private int length;

    DirectPage(KernelQueuePair queuePair) {
        this.queuePair = queuePair;
    }

    @Override
    public void store32(long offset, int bytes) {
        throw new DeviceFault("The direct WQE page takes stores of 64 bits");
    }

    @Override
    public void store64(long offset, long bytes) {
        if (offset != length) {
            int collected = length;
            length = 0;
            throw new DeviceFault("The direct WQE page has %d bytes of a WQE, and this store does not continue them"
                    .formatted(collected));
        }
        if (length == 0 && ((int) bytes & SendWqe.DIRECT) == 0) {
            queuePair.ringSend(bytes);
            return;
        }
        wqe.set(LE64, length, bytes);
        length = (length + Long.BYTES) % SendWqe.SIZE;
        if (length == 0) {
            queuePair.push(wqe);
        }
    }
}
