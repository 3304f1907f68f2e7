package io.verbatim;

import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The private data, retries and timers of one end of a connection ({@code rdma_conn_param}). Immutable. */
public final class ConnectionOptions {
    /** The RNR retry count that never gives up. */
    public static final int RNR_RETRY_FOREVER = 7;

    private byte[] privateData = {};
    private Duration timeout = Duration.ofSeconds(10);
    private int retryCount = 7;
    private int rnrRetryCount = RNR_RETRY_FOREVER;
    private Duration ackTimeout = Duration.ofMillis(500);
    private Duration rnrDelay = Duration.ofNanos(640_000);
    private int readDepth = 16;
    private @Nullable Duration keepAlive;

    private ConnectionOptions() {
    }

    /** Options that suit a first connection; each {@code with} method gives its default. */
    public static ConnectionOptions defaults() {
        return new ConnectionOptions();
    }

    /** Bytes for the peer: at most {@link Limit#CONNECT_DATA_BYTES} or {@link Limit#ACCEPT_DATA_BYTES}. None. */
    public ConnectionOptions withPrivateData(byte[] data) {
        return with(options -> options.privateData = data.clone());
    }

    /** How long connecting, accepting and disconnecting may each take. 10 seconds. */
    public ConnectionOptions withTimeout(Duration timeout) {
        return with(options -> options.timeout = Require.positive("The timeout", timeout));
    }

    /** How often an unanswered packet is sent again, from 0 to 7. 7. */
    public ConnectionOptions withRetryCount(int count) {
        return with(options -> options.retryCount = Require.range("The retry count", count, 0, 7));
    }

    /**
     * How often a send that found no receive is tried again. {@link #RNR_RETRY_FOREVER}. The InfiniBand connection
     * manager applies each end's count to the <em>other</em> end's sends, so give both ends the same. iWARP never
     * retries.
     */
    public ConnectionOptions withRnrRetryCount(int count) {
        return with(
                options -> options.rnrRetryCount = Require.range("The RNR retry count", count, 0, RNR_RETRY_FOREVER));
    }

    /** How long to wait for an acknowledgement, rounded up to what devices can express. 500 ms. */
    public ConnectionOptions withAckTimeout(Duration timeout) {
        return with(options -> options.ackTimeout = Require.positive("The acknowledgement timeout", timeout));
    }

    /** How long the peer waits after it found no receive here, rounded up likewise; at most 655 ms. 0.64 ms. */
    public ConnectionOptions withRnrDelay(Duration delay) {
        return with(options -> options.rnrDelay = Require.positive("The RNR delay", delay));
    }

    /** The reads and atomics under way in each direction, lowered to what both devices can do. 16. */
    public ConnectionOptions withReadDepth(int depth) {
        return with(options -> options.readDepth = Require.range("The read depth", depth, 0, 255));
    }

    /**
     * Probes an idle peer at this interval with an empty write, so that its death ends the connection. Off. Probes go
     * out while a {@link Poller} watches the connection or a thread is in {@link Connection#awaitEnd}. They need one
     * more entry in the send completion queue, and the application never sees them.
     */
    public ConnectionOptions withKeepAlive(Duration interval) {
        return with(options -> options.keepAlive = Require.positive("The keep-alive interval", interval));
    }

    public byte[] privateData() {
        return privateData.clone();
    }

    public Duration timeout() {
        return timeout;
    }

    public int retryCount() {
        return retryCount;
    }

    public int rnrRetryCount() {
        return rnrRetryCount;
    }

    public Duration ackTimeout() {
        return ackTimeout;
    }

    public Duration rnrDelay() {
        return rnrDelay;
    }

    public int readDepth() {
        return readDepth;
    }

    public Optional<Duration> keepAlive() {
        return Optional.ofNullable(keepAlive);
    }

    private ConnectionOptions with(Consumer<ConnectionOptions> change) {
        ConnectionOptions copy = new ConnectionOptions();
        copy.privateData = privateData;
        copy.timeout = timeout;
        copy.retryCount = retryCount;
        copy.rnrRetryCount = rnrRetryCount;
        copy.ackTimeout = ackTimeout;
        copy.rnrDelay = rnrDelay;
        copy.readDepth = readDepth;
        copy.keepAlive = keepAlive;
        change.accept(copy);
        return copy;
    }

    /** Leaves out the private data, which may hold a key. */
    @Override
    public String toString() {
        return "timeout " + timeout + ", retry count " + retryCount + ", RNR retry count " + rnrRetryCount
                + ", acknowledgement timeout " + ackTimeout + ", RNR delay " + rnrDelay + ", read depth " + readDepth
                + ", keep-alive " + (keepAlive == null ? "off" : keepAlive) + ", " + privateData.length
                + " bytes of private data";
    }
}
