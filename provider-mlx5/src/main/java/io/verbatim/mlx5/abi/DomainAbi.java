package io.verbatim.mlx5.abi;

import io.verbatim.uverbs.Field;

/** Structs mlx5_ib_alloc_pd_resp and mlx5_ib_create_ah_resp. Regions and windows need no private data. */
public final class DomainAbi {
    public static final int REPLY_SIZE = 4;
    public static final Field NUMBER = new Field(0, 4);

    public static final int ADDRESS_REPLY_SIZE = 16;
    public static final Field ADDRESS_REPLY_LENGTH = new Field(0, 4);
    public static final int MAC_OFFSET = 4;

    private DomainAbi() {
    }
}
