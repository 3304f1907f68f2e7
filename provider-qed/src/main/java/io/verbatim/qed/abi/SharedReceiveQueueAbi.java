package io.verbatim.qed.abi;

import io.verbatim.uverbs.Field;

/** Structs qedr_create_srq_ureq and qedr_create_srq_uresp. */
public final class SharedReceiveQueueAbi {
    public static final int REQUEST_SIZE = 24;
    public static final Field PRODUCERS = new Field(0, 8);
    public static final Field RING = new Field(8, 8);
    public static final Field RING_BYTES = new Field(16, 8);

    public static final int REPLY_SIZE = 8;
    public static final Field NUMBER = new Field(0, 2);

    private SharedReceiveQueueAbi() {
    }
}
