package io.verbatim.softnic.adapter;

import org.jspecify.annotations.Nullable;

/**
 * The requests that a requester has fetched and not completed, oldest first. Entries are made when the backlog is
 * longer than ever before, and then reused. They are found by position, since storing a link would cost a GC barrier.
 */
final class Backlog {
    private SendEntry[] entries = {};
    private int oldest;
    private int unsent;
    private int end;
    private long nextSequence;

    /** A blank entry, which stays spare unless {@link #append} comes next. */
    SendEntry blank() {
        if (oldest == end) { // A queue that keeps running empty then stays in the processor's cache.
            oldest = 0;
            unsent = 0;
            end = 0;
        }
        if (end - oldest == entries.length) {
            grow();
        }
        SendEntry entry = at(end);
        entry.clear();
        entry.position = end;
        return entry;
    }

    void append() {
        end++;
    }

    /** Numbers a request that the link is about to be offered for the first time. */
    void start(SendEntry entry) {
        entry.started = true;
        entry.sequence = nextSequence++;
    }

    /** Drops all requests, and numbers from 0 again. */
    void reset() {
        oldest = end;
        unsent = end;
        nextSequence = 0;
    }

    boolean isEmpty() {
        return oldest == end;
    }

    @Nullable
    SendEntry oldest() {
        return oldest == end ? null : at(oldest);
    }

    boolean isOldest(SendEntry entry) {
        return entry.position == oldest;
    }

    /** The first request that the link does not have. */
    @Nullable
    SendEntry unsent() {
        return unsent == end ? null : at(unsent);
    }

    void continueFrom(SendEntry entry) {
        unsent = entry.position;
    }

    void continueAfter(SendEntry entry) {
        unsent = entry.position + 1;
    }

    void continueFromOldest() {
        unsent = oldest;
    }

    void removeOldest() {
        if (unsent == oldest) {
            unsent++;
        }
        oldest++;
    }

    private SendEntry at(int position) {
        return entries[position & (entries.length - 1)];
    }

    private void grow() {
        SendEntry[] larger = new SendEntry[Math.max(1, 2 * entries.length)];
        for (int i = 0; i < larger.length; i++) {
            larger[(oldest + i) & (larger.length - 1)] = i < entries.length ? at(oldest + i) : new SendEntry();
        }
        entries = larger;
    }
}
