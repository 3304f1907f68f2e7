package io.verbatim.qed.abi;

import io.verbatim.qed.layout.Cqe;
import io.verbatim.uverbs.Field;
import io.verbatim.uverbs.driver.Sizes;

/** Structs qedr_create_cq_ureq and qedr_create_cq_uresp. */
public final class CompletionQueueAbi {
    public static final int REQUEST_SIZE = 16;
    public static final Field RING = new Field(0, 8);
    public static final Field RING_BYTES = new Field(8, 8);

    public static final int REPLY_SIZE = 16;
    public static final Field DOORBELL = new Field(0, 4);
    public static final Field CONNECTION = new Field(4, 2);
    /** Where to map the recovery record; 0 if the kernel has none. */
    public static final Field RECORD = new Field(8, 8);

    private CompletionQueueAbi() {
    }

    /** The firmware wants one entry more than it fills. */
    public static long ringBytes(int capacity, int pageSize) {
        return Sizes.align((capacity + 1L) * Cqe.SIZE, pageSize);
    }
}
