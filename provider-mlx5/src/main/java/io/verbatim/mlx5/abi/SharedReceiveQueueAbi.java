package io.verbatim.mlx5.abi;

import io.verbatim.uverbs.Field;

/** Structs mlx5_ib_create_srq and mlx5_ib_create_srq_resp. The kernel infers the buffer's shape from the limits. */
public final class SharedReceiveQueueAbi {
    public static final int REQUEST_SIZE = 32;
    public static final Field BUFFER = new Field(0, 8);
    public static final Field DOORBELL_RECORD = new Field(8, 8);
    public static final Field FLAGS = new Field(16, 4);
    public static final Field FIRST_RESERVED = new Field(20, 4);
    public static final Field SECOND_RESERVED = new Field(28, 4);

    public static final int REPLY_SIZE = 8;
    public static final Field NUMBER = new Field(0, 4);

    private SharedReceiveQueueAbi() {
    }
}
