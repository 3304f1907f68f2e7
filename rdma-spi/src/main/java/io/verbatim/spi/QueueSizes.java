package io.verbatim.spi;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The sizes of a queue pair ({@code ibv_qp_cap}). Those of the receive queue are 0 when a shared one is used.
 * Immutable. It checks nothing, since it also carries what a kernel is about to refuse.
 */
public final class QueueSizes {
    private final int sendDepth;
    private final int receiveDepth;
    private final int sendBuffers;
    private final int receiveBuffers;
    private final int inlineBytes;

    private QueueSizes(int sendDepth, int receiveDepth, int sendBuffers, int receiveBuffers, int inlineBytes) {
        this.sendDepth = sendDepth;
        this.receiveDepth = receiveDepth;
        this.sendBuffers = sendBuffers;
        this.receiveBuffers = receiveBuffers;
        this.inlineBytes = inlineBytes;
    }

    /** Queues of so many requests, with one buffer each and no inline data. */
    public static QueueSizes ofDepths(int send, int receive) {
        return new QueueSizes(send, receive, 1, 1, 0);
    }

    public QueueSizes withBuffers(int send, int receive) {
        return new QueueSizes(sendDepth, receiveDepth, send, receive, inlineBytes);
    }

    public QueueSizes withInline(int bytes) {
        return new QueueSizes(sendDepth, receiveDepth, sendBuffers, receiveBuffers, bytes);
    }

    public int sendDepth() {
        return sendDepth;
    }

    public int receiveDepth() {
        return receiveDepth;
    }

    public int sendBuffers() {
        return sendBuffers;
    }

    public int receiveBuffers() {
        return receiveBuffers;
    }

    public int inlineBytes() {
        return inlineBytes;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof QueueSizes that && that.sendDepth == sendDepth && that.receiveDepth == receiveDepth
                && that.sendBuffers == sendBuffers && that.receiveBuffers == receiveBuffers
                && that.inlineBytes == inlineBytes;
    }

    @Override
    public int hashCode() {
        return Objects.hash(sendDepth, receiveDepth, sendBuffers, receiveBuffers, inlineBytes);
    }

    @Override
    public String toString() {
        return "QueueSizes[sendDepth=" + sendDepth + ", receiveDepth=" + receiveDepth + ", sendBuffers=" + sendBuffers
                + ", receiveBuffers=" + receiveBuffers + ", inlineBytes=" + inlineBytes + "]";
    }
}
