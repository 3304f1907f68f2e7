package io.verbatim.spi;

/**
 * A completion queue ({@code ibv_cq}).
 *
 * <p>The provider implements it, and the core closes it after its queue pairs. Polls and arms never overlap, but run
 * beside posts and control calls. A poll that meets an impossible entry throws {@code DEVICE_FAILURE}.
 */
public interface CompletionQueueDriver {
    /** How many entries it really holds. */
    int capacity();

    /**
     * Gives {@code sink} at most {@code limit} completions, oldest first, and allocates nothing.
     *
     * @return how many it gave; fewer than {@code limit} means that the queue is empty
     */
    int poll(CompletionSink sink, int limit);

    /**
     * Asks for one {@link CompletionQueueOwner#notified()} when the next completion arrives. It may come early. Once
     * this returns, each completion is either visible to {@link #poll} or notified.
     *
     * @param solicitedOnly notify only for a failure, or a receive whose sender marked it solicited
     */
    void arm(boolean solicitedOnly);

    void close();
}
