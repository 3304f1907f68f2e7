package io.verbatim.hns.model;

import io.verbatim.hns.layout.Decoded;
import io.verbatim.hns.layout.Doorbell;
import io.verbatim.softnic.model.DeviceFault;
import io.verbatim.uverbs.RegisterSink;
import io.verbatim.uverbs.driver.NumberTable;

/** A context's page, with the one register that rings all its queues. */
record DoorbellPage(Host host) implements RegisterSink {
    @Override
    public void store32(long offset, int bytes) {
        throw new DeviceFault("The doorbell takes one store of 64 bits");
    }

    @Override
    public void store64(long offset, long doorbell) {
        if (offset != Doorbell.REGISTER) {
            throw new DeviceFault("The doorbell page has no register there");
        }
        switch (Doorbell.command(doorbell)) {
            case Doorbell.SEND -> find(host.queuePairs, doorbell).ringSend(doorbell);
            case Doorbell.RECEIVE -> find(host.queuePairs, doorbell).ringReceive(doorbell);
            case Doorbell.SHARED_RECEIVE -> find(host.sharedRings, doorbell).counter.ring(doorbell);
            case Doorbell.CONSUMED -> find(host.completionRings, doorbell).consume(doorbell);
            case Doorbell.ARM -> find(host.completionRings, doorbell).arm(doorbell);
            default -> throw new DeviceFault("The doorbell has the unknown " + Decoded.doorbell(doorbell));
        }
    }

    private static <T> T find(NumberTable<T> queues, long doorbell) {
        T queue = queues.get(Doorbell.queue(doorbell));
        if (queue == null) {
            throw new DeviceFault("A doorbell names queue %#x, which is not of its context: %s"
                    .formatted(Doorbell.queue(doorbell), Decoded.doorbell(doorbell)));
        }
        return queue;
    }
}
