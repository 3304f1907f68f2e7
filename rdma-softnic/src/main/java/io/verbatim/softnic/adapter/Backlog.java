package io.verbatim.softnic.adapter;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The requests that a requester has fetched and not completed, oldest first. Entries are made when the backlog is
 * longer than ever before, and then reused, the most recent first.
 */
final class Backlog {
    private @Nullable SendEntry oldest;
    private @Nullable SendEntry newest;
    private @Nullable SendEntry unsent;
    private @Nullable SendEntry spare;

    /** A blank entry, which stays spare unless it is {@link #append}ed next. */
    SendEntry blank() {
        if (spare == null) {
            spare = new SendEntry();
        }
        spare.clear();
        return spare;
    }

    void append(SendEntry entry) {
        spare = entry.next;
        entry.next = null;
        if (newest == null) {
            oldest = entry;
        } else {
            newest.next = entry;
        }
        newest = entry;
        if (unsent == null) {
            unsent = entry;
        }
    }

    @Nullable
    SendEntry oldest() {
        return oldest;
    }

    /** The first request that the link does not have. */
    @Nullable
    SendEntry unsent() {
        return unsent;
    }

    void continueFrom(@Nullable SendEntry entry) {
        unsent = entry;
    }

    void removeOldest() {
        SendEntry entry = Objects.requireNonNull(oldest);
        oldest = entry.next;
        if (oldest == null) {
            newest = null;
        }
        if (entry.equals(unsent)) {
            unsent = oldest;
        }
        entry.next = spare;
        spare = entry;
    }
}
