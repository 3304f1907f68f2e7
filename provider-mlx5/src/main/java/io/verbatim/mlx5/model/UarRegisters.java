package io.verbatim.mlx5.model;

import io.verbatim.mlx5.layout.ControlSegment;
import io.verbatim.mlx5.layout.UarPage;
import io.verbatim.mlx5.model.Chip.Count;
import io.verbatim.softnic.model.DeviceFault;
import io.verbatim.uverbs.RegisterSink;
import io.verbatim.uverbs.driver.NumberTable;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The adapter's end of one UAR. A doorbell names its queue by a number that any process could guess, so it counts only
 * if it comes through that queue's own UAR. Any other is ignored and counted.
 */
final class UarRegisters implements RegisterSink {
    private final Chip chip;
    private final int uar;
    private final boolean writeCombining;
    private final SendRegisterModel[] sendRegisters = new SendRegisterModel[UarPage.REGISTERS];

    /** @param writeCombining whether a send doorbell lingers until the driver flushes it */
    UarRegisters(Chip chip, int uar, boolean writeCombining) {
        this.chip = chip;
        this.uar = uar;
        this.writeCombining = writeCombining;
        Arrays.setAll(sendRegisters, _ -> new SendRegisterModel(chip));
    }

    @Override
    public void store32(long offset, int bytes) {
        if (offset != UarPage.EVENT_DOORBELL && offset != UarPage.EVENT_DOORBELL_WITH_ARM) {
            throw noRegister(Integer.SIZE, offset);
        }
        int word = Integer.reverseBytes(bytes);
        EventRing ring = admit(chip.eventRings, UarPage.eventQueue(word));
        if (ring != null) {
            chip.count(Count.EVENT_QUEUE_DOORBELLS);
            ring.doorbell(word, offset == UarPage.EVENT_DOORBELL_WITH_ARM);
        }
    }

    @Override
    public void store64(long offset, long bytes) {
        long word = Long.reverseBytes(bytes);
        if (offset >= UarPage.SEND_REGISTERS) {
            storeToSendRegister((int) offset - UarPage.SEND_REGISTERS, word);
        } else if (offset == UarPage.COMPLETION_DOORBELL) {
            CompletionRing ring = admit(chip.completionRings, UarPage.completionQueue(word));
            if (ring != null) {
                ring.arm(UarPage.armWord(word));
            }
        } else {
            throw noRegister(Long.SIZE, offset);
        }
    }

    @Override
    public void flush() {
        for (SendRegisterModel register : sendRegisters) {
            run(register.flush());
        }
    }

    private void storeToSendRegister(int offset, long word) {
        SendRegisterModel register = sendRegisters[offset / Chip.REGISTER_SIZE];
        int within = offset % Chip.REGISTER_SIZE;
        if (within % SendRegisterModel.HALF_SIZE != 0) {
            run(register.proceed(within, word));
            return;
        }
        run(register.begin(within, word, admit(chip.sendRings, ControlSegment.queuePair(word))));
        if (!writeCombining) {
            run(register.flush());
        }
    }

    private <T extends Chip.Queue> @Nullable T admit(NumberTable<T> queues, int number) {
        T queue = queues.get(number);
        if (queue != null && queue.uar() == uar) {
            return queue;
        }
        chip.count(queue == null ? Count.STRAY_DOORBELLS : Count.FOREIGN_DOORBELLS);
        return null;
    }

    /** Outside the register's lock, since the adapter carries the requests out on this thread. */
    private static void run(@Nullable SendRing announced) {
        if (announced != null) {
            announced.run();
        }
    }

    private DeviceFault noRegister(int bits, long offset) {
        return new DeviceFault("UAR %d has no register for a store of %d bits at %#x".formatted(uar, bits, offset));
    }
}
