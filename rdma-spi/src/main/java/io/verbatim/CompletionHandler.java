package io.verbatim;

/**
 * Takes completions. It may post, close and throw, but not poll the queue that called it.
 *
 * <p>It runs on the thread that polls, with no lock held. What it throws leaves that call.
 */
@FunctionalInterface
public interface CompletionHandler {
    /** Takes one completion, which is valid only until this returns. */
    void onCompletion(Completion completion);
}
