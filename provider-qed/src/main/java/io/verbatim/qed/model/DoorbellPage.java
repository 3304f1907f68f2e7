package io.verbatim.qed.model;

import io.verbatim.qed.layout.Doorbell;
import io.verbatim.qed.layout.Dpm;
import io.verbatim.softnic.model.DeviceFault;
import io.verbatim.uverbs.RegisterSink;
import io.verbatim.uverbs.driver.NumberTable;

/** The device's end of a context's doorbell page. It knows only that context's queues. */
final class DoorbellPage implements RegisterSink {
    final NumberTable<SendRing> sendRings = new NumberTable<>();
    final NumberTable<ReceiveRing> receiveRings = new NumberTable<>();
    final NumberTable<CompletionRing> completionRings = new NumberTable<>();

    private final QedModel device;
    private final Burst burst;

    DoorbellPage(QedModel device, boolean alwaysAcknowledge) {
        this.device = device;
        burst = new Burst(device.isIwarp(), alwaysAcknowledge);
    }

    @Override
    public void store32(long offset, int bytes) {
        int value = Doorbell.value(bytes);
        if (offset == Doorbell.SEND) {
            find(sendRings, bytes, "send").ring(value);
        } else if (offset == (device.isIwarp() ? Doorbell.IWARP_RECEIVE : Doorbell.ROCE_RECEIVE)) {
            find(receiveRings, bytes, "receive").ring(value);
        } else if (offset == Doorbell.IWARP_RECEIVE_FLAGS && device.isIwarp() && value == Doorbell.RECEIVES_POSTED) {
            find(receiveRings, bytes, "receive").notice();
        } else {
            throw new DeviceFault("No register at 0x%x takes the 32 bits 0x%08x".formatted(offset, bytes));
        }
    }

    @Override
    public void store64(long offset, long bytes) {
        if (offset < Dpm.WINDOW) {
            push((int) offset, bytes);
        } else if (offset == Doorbell.COMPLETIONS) {
            find(completionRings, bytes, "completion").ring(bytes);
        } else {
            throw new DeviceFault("No register at 0x%x takes the 64 bits 0x%016x".formatted(offset, bytes));
        }
    }

    private void push(int offset, long bytes) {
        synchronized (burst) {
            if (burst.add(offset, bytes)) {
                long header = burst.header();
                (Dpm.kind(header) == Dpm.LEGACY ? device.legacyBursts : device.enhancedBursts).increment();
                find(sendRings, header, "send").push(Doorbell.value(header), burst);
            }
        }
    }

    private static <T> T find(NumberTable<T> rings, long doorbell, String kind) {
        T ring = rings.get(Doorbell.connection(doorbell));
        if (ring == null) {
            throw new DeviceFault("A doorbell names connection 0x%x, which is no %s ring of this context"
                    .formatted(Doorbell.connection(doorbell), kind));
        }
        return ring;
    }
}
