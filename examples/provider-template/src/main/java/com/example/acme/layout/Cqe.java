package com.example.acme.layout;

/**
 * A completion. The index is that of the request in its ring, and the status is an {@code ibv_wc_status}.
 * <pre>
 * 0            4       8            12       16       20       24          32
 * +------------+-------+------------+--------+--------+--------+-----------+
 * | queue pair | index | is receive | status | opcode | length | immediate |
 * +------------+-------+------------+--------+--------+--------+-----------+
 * </pre>
 */
public final class Cqe {
    public static final int QUEUE_PAIR = 0;
    public static final int INDEX = 4;
    public static final int IS_RECEIVE = 8;
    public static final int STATUS = 12;
    public static final int OPCODE = 16;
    public static final int LENGTH = 20;
    public static final int IMMEDIATE = 24;
    public static final int BYTES = 32;

    private Cqe() {
    }
}
