package io.verbatim.cli.perf;

import org.HdrHistogram.Histogram;

/**
 * One side's part in one round. Its constructor builds the requests and posts the first receives, so that
 * {@link #run} only posts and polls.
 */
interface Loop {
    static Loop ofClient(Endpoint end, Round round, Histogram nanos) {
        return switch (end.setup().workload()) {
            case SEND_LAT, WRITE_LAT -> new PingPong(end, round, nanos);
            case READ_LAT, ATOMIC_LAT -> new Fetcher(end, round, nanos);
            case SEND_BW, WRITE_BW, READ_BW -> new Streamer(end, round, nanos);
        };
    }

    static Loop ofServer(Endpoint end, Round round) {
        return switch (end.setup().workload()) {
            case SEND_LAT, WRITE_LAT -> new PingPong(end, round, null);
            case SEND_BW -> new Sink(end, round);
            case READ_LAT, ATOMIC_LAT, WRITE_BW, READ_BW -> () -> 0;
        };
    }

    /** Returns the nanoseconds that it took, if it is a client's. By then all that it posted has arrived. */
    long run() throws InterruptedException;
}
