package io.verbatim.softnic.adapter;

/**
 * A queue pair's model that can show several receives at once and complete them together, so that {@link PackedSends}
 * are placed in a loop with no barrier in it. It is called under the locks of the responder, of the completion queue
 * and of any shared receive queue. Receives are numbered from 0 for the oldest.
 */
public interface PlainReceives {
    /** How many receives are posted and have room for their completions. */
    int ready();

    /** The length of a receive's first buffer, or -1 if it has none. */
    int length(int receive);

    long address(int receive);

    int key(int receive);

    /** Prepares the completion of a receive that a send has filled. */
    void fill(int receive, int length, boolean hasImmediate, int immediate);

    /** Takes so many receives from their ring, and shows their completions. */
    void complete(int receives);
}
