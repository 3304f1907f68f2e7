package io.verbatim.softnic.adapter;

import java.util.Locale;

/** The events that an adapter counts. Users see the names in lower case, so they must not change. */
public enum Counter {
    /** Send-queue requests that succeeded, signalled or not. */
    REQUESTS_COMPLETED,
    /** The bytes of those requests, in either direction. */
    REQUEST_BYTES,
    /** Those of the requests that the posting side carried out on another process's memory. */
    REQUESTS_DIRECT,
    RECEIVES_COMPLETED,
    /** Sends and receives that ended with an error of their own. */
    REQUESTS_FAILED,
    REQUESTS_FLUSHED,
    /** Times that the requester went back because nothing was acknowledged. */
    RETRIES,
    RNR_NAKS_SENT,
    RNR_NAKS_RECEIVED,
    /** Requests of peers that were refused as invalid or as violations. */
    NAKS_SENT,
    /** Requests that a peer refused for good. */
    NAKS_RECEIVED,
    /** Messages, incoming or outgoing, that were lost without an answer. */
    MESSAGES_DROPPED,
    COMPLETION_QUEUE_OVERRUNS,
    /** Hardware rules that a driver broke. */
    DEVICE_FAULTS;

    String key() {
        return name().toLowerCase(Locale.ROOT);
    }
}
