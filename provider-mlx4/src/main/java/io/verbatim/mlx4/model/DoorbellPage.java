package io.verbatim.mlx4.model;

import io.verbatim.mlx4.layout.Doorbells;
import io.verbatim.softnic.model.DeviceFault;
import io.verbatim.uverbs.RegisterSink;

/** The uncached page of a context, with the send doorbell and the arming doorbell. */
record DoorbellPage(Host host) implements RegisterSink {
    @Override
    public void store32(long offset, int bytes) {
        if (offset != Doorbells.SEND) {
            throw new DeviceFault("The doorbell page has no register of 32 bits there");
        }
        KernelQueuePair queuePair = host.queuePair(Doorbells.queuePair(Integer.reverseBytes(bytes)));
        host.counters().sendDoorbells.increment();
        queuePair.ring();
    }

    @Override
    public void store64(long offset, long bytes) {
        if (offset != Doorbells.ARM) {
            throw new DeviceFault("The doorbell page has no register of 64 bits there");
        }
        long doorbell = Long.reverseBytes(bytes);
        CompletionRing ring = host.completionRings().get(Doorbells.completionQueue(doorbell));
        if (ring == null) {
            throw new DeviceFault("A doorbell names completion queue %#x, which is not of its context"
                    .formatted(Doorbells.completionQueue(doorbell)));
        }
        ring.arm(Doorbells.armWord(doorbell));
    }
}
