package io.verbatim.softnic.adapter;

import io.verbatim.AsyncEvent;
import io.verbatim.CompletionStatus;
import io.verbatim.Operation;

/** Writes a requester's completions, and counts its requests. The requester's lock guards it. */
final class Completions {
    private final SoftQueuePair queuePair;
    private final SendEntry standIn = new SendEntry();
    private long requests;
    private long bytes;

    Completions(SoftQueuePair queuePair) {
        this.queuePair = queuePair;
    }

    /** Counts a request that has ended with its status, and reports it if it is signalled or has failed. */
    void complete(SendEntry request) {
        if (request.status == CompletionStatus.SUCCESS) {
            count(1, request.length());
        }
        if (request.signaled() || request.status != CompletionStatus.SUCCESS) {
            report(request);
        }
    }

    /** For a signalled send or write that never had an entry. */
    void reportSuccess(Operation operation, long tag) {
        standIn.operation(operation);
        standIn.tag(tag);
        report(standIn);
    }

    void count(long succeeded, long theirBytes) {
        requests += succeeded;
        bytes += theirBytes;
    }

    /** The counts of the data path are kept here, and reach the adapter's only when asked for. */
    void publishCounts() {
        queuePair.adapter.count(Counter.REQUESTS_COMPLETED, requests);
        queuePair.adapter.count(Counter.REQUEST_BYTES, bytes);
        requests = 0;
        bytes = 0;
    }

    private void report(SendEntry request) {
        try {
            if (!queuePair.parts.sendCompletions().add(queuePair.parts.model(), request)) {
                queuePair.fail(AsyncEvent.Type.QUEUE_PAIR_FATAL);
            }
        } catch (RuntimeException fault) {
            queuePair.fault(fault);
        }
    }
}
