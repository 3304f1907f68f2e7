package io.verbatim.softnic.model;

/** The device's side of a shared receive ring. */
public interface SharedReceiveQueueModel {
    /** For the kernel's reply. */
    int depth();

    /** For the kernel's reply. */
    int buffers();

    /** Like {@link QueuePairModel#fetchReceive}, under the shared queue's lock. */
    boolean fetchReceive(ReceiveDescriptor receive);

    /** How many receives are posted and not yet fetched. Asked only while the limit event is armed. */
    int available();

    default void close() {
    }
}
