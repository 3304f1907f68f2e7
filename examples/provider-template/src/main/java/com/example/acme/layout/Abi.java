package com.example.acme.layout;

/** What a vendor's {@code *-abi.h} and register manual say. */
public final class Abi {
    public static final int VERSION = 1;
    public static final int DRIVER_ID = 0xac;
    public static final int PCI_VENDOR = 0xacce;
    public static final int PCI_DEVICE = 0x0001;

    /** To create a completion queue: the ring's address in, and the queue's number out. */
    public static final int CQ_REQUEST_BYTES = 8;
    public static final int CQ_REPLY_BYTES = 8;

    /** To create a queue pair: the addresses of its rings. */
    public static final int QP_REQUEST_BYTES = 16;
    public static final int QP_SEND_RING = 0;
    public static final int QP_RECEIVE_RING = 8;

    public static final int REGISTER_PAGE_BYTES = 4096;
    /** Takes a queue pair's number, like the next. */
    public static final int SEND_DOORBELL = 0;
    public static final int RECEIVE_DOORBELL = 4;
    /** Takes 64 bits: the consumer index above, and the completion queue's number below. */
    public static final int ARM_DOORBELL = 8;
    public static final long ARM_SOLICITED_ONLY = 1L << 31;
    public static final long ARM_NUMBER_MASK = 0xff_ffff;

    private Abi() {
    }
}
