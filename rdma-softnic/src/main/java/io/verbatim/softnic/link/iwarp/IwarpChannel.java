package io.verbatim.softnic.link.iwarp;

import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairState;
import io.verbatim.softnic.adapter.Channel;
import io.verbatim.softnic.adapter.SendEntry;
import io.verbatim.softnic.adapter.SoftQueuePair;
import org.jspecify.annotations.Nullable;

/** A queue pair's side of the link, which can send only while a connection lends it a stream. */
final class IwarpChannel implements Channel {
    private final SoftQueuePair queuePair;
    /** The requester's lock guards it. */
    @Nullable
    DataStream stream;

    IwarpChannel(SoftQueuePair queuePair) {
        this.queuePair = queuePair;
    }

    @Override
    public boolean transmit(SendEntry request) {
        return stream != null && stream.transmit(request);
    }

    @Override
    public void sendGathered() {
        if (stream != null) {
            stream.send();
        }
    }

    /**
     * In RTS this is a timeout: TCP repeats by itself, and the retry budget only limits how long a silent peer is waited
     * for. In any other state the requests are gone, and the connection must follow.
     */
    @Override
    public void rewind() {
        if (stream != null && queuePair.state() != QueuePairState.RTS) {
            stream.terminate(Termination.LOCAL_FAILURE);
            stream = null;
        }
    }

    @Override
    public void modified(QueuePairChange change) {
        // The path is the socket's, and leaving RTS rewinds.
    }

    @Override
    public void close() {
        rewind();
    }
}
