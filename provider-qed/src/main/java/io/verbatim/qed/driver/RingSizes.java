package io.verbatim.qed.driver;

import io.verbatim.Transport;
import io.verbatim.qed.abi.QueuePairAbi;
import io.verbatim.qed.layout.Chain;
import io.verbatim.qed.layout.ReceiveWqe;
import io.verbatim.qed.layout.SendWqe;
import io.verbatim.uverbs.driver.Sizes;

/** Rings as Linux has them sized: each has room for its depth in WQEs of the largest size. */
public final class RingSizes {
    /** Counts have 16 bits, and the kernel keeps depths to half of that. */
    private static final int MAX_DEPTH = 0x7fff;

    private RingSizes() {
    }

    public static long sendBytes(int depth, int pageSize) {
        return bytes(depth, SendWqe.MAX_ELEMENTS, pageSize);
    }

    public static long receiveBytes(int depth, int pageSize) {
        return bytes(depth, ReceiveWqe.MAX_BUFFERS, pageSize);
    }

    static long sharedBytes(int depth, int pageSize) {
        return bytes(depth, 1 + ReceiveWqe.MAX_BUFFERS, pageSize);
    }

    /** On iWARP the kernel reports the same depth as on RoCE, but refuses a send ring that large. */
    public static int maxDepth(Transport transport) {
        return transport == Transport.IWARP
                ? QueuePairAbi.IWARP_MAX_SEND_PAGES * Chain.PAGE / (SendWqe.MAX_ELEMENTS * Chain.ELEMENT)
                : MAX_DEPTH;
    }

    static long bytes(int depth, int elements, int pageSize) {
        return Sizes.align((long) Math.max(1, depth) * elements * Chain.ELEMENT, pageSize);
    }
}
