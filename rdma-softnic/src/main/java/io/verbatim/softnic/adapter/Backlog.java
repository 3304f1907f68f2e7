package io.verbatim.softnic.adapter;

import org.jspecify.annotations.Nullable;

/**
 * The requests that a requester has fetched and not completed, oldest first. Entries are made when the backlog is
 * longer than ever before, and then reused. They are found by position, since storing a link would cost a GC barrier.
 *
 * <p>The newest requests may be in the {@link #log} instead, while the link has all of them. They get their entries when
 * one is asked for, or when another entry is to follow them.
 */
final class Backlog {
    final SendLog log = new SendLog();

    private SendEntry[] entries = {};
    private int oldest;
    private int unsent;
    private int end;
    private long nextSequence;

    /** A blank entry, which stays spare unless {@link #append} comes next. */
    SendEntry blank() {
        if (log.count() > 0) {
            unpackLog();
        }
        return spare();
    }

    void append() {
        end++;
    }

    /** Appends a request that the link has taken already, like all before it. */
    void appendSent(SendEntry entry) {
        start(entry);
        unsent = ++end;
    }

    /** Numbers the sends that have just been added to the log, and returns the first number. */
    long startLogged(int sends) {
        nextSequence += sends;
        return nextSequence - sends;
    }

    /** With no entry before them, completes the logged sends up to this one. Returns whether there were any. */
    boolean retireLogged(long sequence, Completions completions) {
        int sends = Math.clamp(sequence + 1 - (nextSequence - log.count()), 0, log.count());
        log.retire(sends, completions);
        return sends > 0;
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
        log.clear();
        nextSequence = 0;
    }

    boolean isEmpty() {
        return oldest == end && log.count() == 0;
    }

    /** Whether the link has been offered the oldest request. */
    boolean hasStarted() {
        return oldest == end ? log.count() > 0 : at(oldest).started;
    }

    @Nullable
    SendEntry oldest() {
        if (oldest == end) {
            unpackLog();
        }
        return oldestEntry();
    }

    /** Like {@link #oldest}, but null if that request is in the log. */
    @Nullable
    SendEntry oldestEntry() {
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
        unpackLog();
        unsent = entry.position;
    }

    void continueAfter(SendEntry entry) {
        unsent = entry.position + 1;
    }

    void continueFromOldest() {
        unpackLog();
        unsent = oldest;
    }

    void removeOldest() {
        if (unsent == oldest) {
            unsent++;
        }
        oldest++;
    }

    private void unpackLog() {
        for (long sequence = nextSequence - log.count(); log.count() > 0; sequence++) {
            SendEntry entry = spare();
            log.unpack(entry);
            entry.started = true;
            entry.sequence = sequence;
            unsent = ++end;
        }
    }

    private SendEntry spare() {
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
