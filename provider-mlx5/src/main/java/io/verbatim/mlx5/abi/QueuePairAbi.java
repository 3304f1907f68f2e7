package io.verbatim.mlx5.abi;

import io.verbatim.uverbs.Field;

/** Structs mlx5_ib_create_qp and mlx5_ib_create_qp_resp. One buffer holds the receive ring, then the send ring. */
public final class QueuePairAbi {
    public static final int REQUEST_SIZE = 56;
    public static final Field BUFFER = new Field(0, 8);
    public static final Field DOORBELL_RECORD = new Field(8, 8);
    public static final Field SEND_BLOCKS = new Field(16, 4);
    public static final Field RECEIVE_SLOTS = new Field(20, 4);
    public static final Field LOG_RECEIVE_STRIDE = new Field(24, 4);
    public static final Field FLAGS = new Field(28, 4);
    /** Comes back in each CQE of version 1. */
    public static final Field USER_INDEX = new Field(32, 4);
    public static final Field UAR = new Field(36, 4);
    /** The kernel accepts a struct that ends here. */
    public static final int MIN_REQUEST_SIZE = 48;
    public static final Field RESERVED = new Field(54, 2);

    /** In {@link #FLAGS}: short payloads may arrive in the CQE. */
    public static final int SCATTER_TO_CQE = 1 << 1;
    /** In {@link #FLAGS}: {@link #UAR} is set. Without it the kernel picks a static register. */
    public static final int HAS_UAR = 1 << 10;
    /** The user index in CQE version 0. */
    public static final int NO_USER_INDEX = 0xff_ffff;

    public static final int REPLY_SIZE = 40;
    /** The static register, counting four to a UAR. */
    public static final Field REGISTER = new Field(0, 4);
    public static final int NO_REGISTER = 1 << 31;

    private QueuePairAbi() {
    }
}
