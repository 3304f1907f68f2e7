package io.verbatim;

import io.verbatim.VerbsException.Reason;
import io.verbatim.internal.CmEvents;
import io.verbatim.spi.ConnectionEvents;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** Keeps what a provider's thread reports of a connection until an application's thread acts on it. */
final class ConnectionReports implements ConnectionEvents {
    private final InetSocketAddress peer;
    private final Signal signal;
    private boolean established;
    private long establishedAt;
    private byte[] privateData = {};
    private @Nullable VerbsException end;

    ConnectionReports(InetSocketAddress peer, Signal signal) {
        this.peer = peer;
        this.signal = signal;
    }

    synchronized boolean isEstablished() {
        return established;
    }

    /** By {@link System#nanoTime}. */
    synchronized long establishedAt() {
        return establishedAt;
    }

    synchronized byte[] privateData() {
        return privateData.clone();
    }

    synchronized @Nullable VerbsException end() {
        return end;
    }

    @Override
    public void established(byte[] data) {
        synchronized (this) {
            if (end == null) {
                established = true;
                establishedAt = System.nanoTime();
                privateData = data;
            }
        }
        signal.raise();
    }

    @Override
    public void rejected(byte[] data) {
        synchronized (this) {
            privateData = data;
        }
        String reason = RejectReason.decode(data);
        ended(new VerbsException(Reason.REJECTED, "The peer at " + CmEvents.describe(peer) + " rejected the connection"
                + (reason.isEmpty() ? ", and gave no reason." : ": " + reason), null, data));
    }

    @Override
    public void ended(VerbsException cause) {
        synchronized (this) {
            if (end == null) {
                end = established && cause.reason() == Reason.UNREACHABLE ? Failures.lost(cause) : cause;
            }
        }
        signal.raise();
    }
}
