package io.verbatim.mlx5.abi;

import io.verbatim.uverbs.Field;

/** Structs mlx5_ib_alloc_ucontext_req_v2 and mlx5_ib_alloc_ucontext_resp. */
public final class ContextAbi {
    public static final int REQUEST_SIZE = 32;
    public static final Field REGISTERS_WANTED = new Field(0, 4);
    public static final Field DEDICATED_REGISTERS_WANTED = new Field(4, 4);
    public static final Field FLAGS = new Field(8, 4);
    public static final Field REQUEST_MASK = new Field(12, 4);
    public static final Field MAX_CQE_VERSION = new Field(16, 1);
    public static final Field LIBRARY_CAPABILITIES = new Field(24, 8);

    /** In {@link #FLAGS}: asks for DEVX, the right to send commands to the firmware. */
    public static final int DEVX = 1;
    /** In {@link #LIBRARY_CAPABILITIES}: the driver copes with several UARs in one system page. */
    public static final int UARS_OF_4_KIB = 1;
    /** In {@link #LIBRARY_CAPABILITIES}: the driver can allocate UARs itself, by {@link UarAbi}'s method. */
    public static final int DYNAMIC_UARS = 2;

    public static final int REPLY_SIZE = 72;
    public static final Field QUEUE_PAIR_TABLE_SIZE = new Field(0, 4);
    /** 0 where the processor cannot combine writes, which rules out BlueFlame. */
    public static final Field REGISTER_SIZE = new Field(4, 4);
    /** 0 if the kernel agreed to dynamic UARs. */
    public static final Field STATIC_REGISTERS = new Field(8, 4);
    public static final Field CACHE_LINE_SIZE = new Field(12, 4);
    public static final Field MAX_SEND_WQE_SIZE = new Field(16, 2);
    public static final Field MAX_RECEIVE_WQE_SIZE = new Field(18, 2);
    public static final Field MAX_SEND_BLOCKS = new Field(20, 4);
    public static final Field MAX_RECEIVES = new Field(24, 4);
    public static final Field MAX_SHARED_RECEIVES = new Field(28, 4);
    public static final Field PORTS = new Field(32, 2);
    public static final Field REPLY_LENGTH = new Field(40, 4);
    public static final Field CQE_VERSION = new Field(44, 1);
    public static final Field COMMANDS_WITH_REPLY = new Field(45, 1);
    public static final Field LOG_UAR_SIZE = new Field(56, 4);
    public static final Field UARS_PER_PAGE = new Field(60, 4);

    /** In {@link #COMMANDS_WITH_REPLY}: creating an address handle returns the neighbour's MAC address. */
    public static final int CREATE_ADDRESS_HANDLE = 2;

    private ContextAbi() {
    }
}
