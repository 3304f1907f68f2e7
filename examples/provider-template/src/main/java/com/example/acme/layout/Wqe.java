package com.example.acme.layout;

import io.verbatim.Operation;
import java.util.List;

/**
 * A send or a receive. A receive has only the count and the buffers.
 * <pre>
 * 0        4       8       12          16               24           32
 * +--------+-------+-------+-----------+----------------+------------+----------------------------------
 * | opcode | flags | count | immediate | remote address | remote key | buffers: address, length, key
 * +--------+-------+-------+-----------+----------------+------------+----------------------------------
 * </pre>
 */
public final class Wqe {
    public static final int OPCODE = 0;
    public static final int FLAGS = 4;
    public static final int COUNT = 8;
    public static final int IMMEDIATE = 12;
    public static final int REMOTE_ADDRESS = 16;
    public static final int REMOTE_KEY = 24;
    public static final int BUFFERS = 32;

    public static final int BUFFER_ADDRESS = 0;
    public static final int BUFFER_LENGTH = 8;
    public static final int BUFFER_KEY = 12;
    public static final int BUFFER_BYTES = 16;
    public static final int MAX_BUFFERS = 6;
    public static final int BYTES = BUFFERS + MAX_BUFFERS * BUFFER_BYTES;

    public static final int SIGNALED = 1;
    public static final int SOLICITED = 2;
    public static final int FENCED = 4;

    /** An opcode is a place in this list. {@code VENDOR} is the marker. */
    public static final List<Operation> OPERATIONS = List.of(Operation.SEND, Operation.SEND_WITH_IMMEDIATE,
            Operation.WRITE, Operation.WRITE_WITH_IMMEDIATE, Operation.READ, Operation.VENDOR);

    private Wqe() {
    }
}
