package io.verbatim.uverbs.driver;

import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairState;
import io.verbatim.spi.QueuePairDriver;
import io.verbatim.uverbs.VendorData;

/**
 * A driver's queue pair. The vendor writes {@link #granted}, {@link #postSend}, {@link #postReceive} and the two steps
 * of a reset; none of this class lies on the data path.
 */
public abstract class UverbsQueuePair implements QueuePairDriver {
    private final QueuePairCreation creation;

    protected UverbsQueuePair(QueuePairCreation creation) {
        this.creation = creation;
    }

    /**
     * Removes this queue pair's entries from its completion queues, after the kernel has reset or destroyed it. No post
     * to it and no poll of those queues runs meanwhile.
     */
    protected abstract void discardCompletions();

    /** Makes the rings, counters and doorbell records as they were when new. Follows a reset's discarding. */
    protected abstract void rewind();

    /** A new private part for {@code MODIFY_QP}. It runs on the same thread as {@link #modified}, and may refuse. */
    protected VendorData modifyData(QueuePairChange change) {
        return VendorData.NONE;
    }

    /**
     * Follows each change that the kernel accepted. Except for a reset, it may run on the connection manager's thread
     * while another thread posts.
     *
     * @param data what {@link #modifyData} gave, with the reply
     */
    protected void modified(QueuePairChange change, VendorData data) {
    }

    /** The kernel's handle. */
    public final int handle() {
        return creation.created().handle();
    }

    @Override
    public final int number() {
        return creation.created().number();
    }

    @Override
    public final QueuePairState state() {
        return creation.uverbs().queryQueuePair(handle());
    }

    /** A driver may call this itself, to fail a queue pair whose device leaves that to software. */
    @Override
    public final void modify(QueuePairChange change) {
        VendorData data = modifyData(change);
        creation.modifyInKernel(change, data);
        if (change.state() == QueuePairState.RESET) {
            discardCompletions();
            rewind();
        }
        modified(change, data);
    }

    @Override
    public final void close() {
        creation.resources().destroyInKernel();
        discardCompletions();
        creation.resources().close();
    }
}
