package io.verbatim.softnic.link;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Decides who reads a network link's sockets. The link's thread has the turn, and sleeps on them. While the application
 * spins on a completion queue, that thread stands by instead and leaves the turn to the pollers, one at a time: then a
 * packet wakes nobody, and is not handed from one thread to another. Thread-safe.
 */
public final class SocketTurn {
    /** Polls in vain, between two wake-ups of the link's thread, that show a spinning application. */
    private static final int POLLS_TO_STAND_BY = 8;
    private static final int POLLS_PER_NAP = 4;
    /** A poller that stops without a word leaves packets unread for up to two naps. */
    private static final long NAP_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    private static final long TURN_WAIT_NANOS = TimeUnit.MICROSECONDS.toNanos(50);
    private static final int NAPS_OF_A_STEADY_POLLER = 4;
    private static final int MOST_DISTRUST = 4096;

    private enum Holder {
        LINK, NOBODY, POLLER
    }

    private final AtomicReference<Holder> holder = new AtomicReference<>(Holder.LINK);
    /** Counted without atomic instructions: pollers may lose each other's counts. */
    private final AtomicInteger polls = new AtomicInteger();
    private volatile boolean recalled;
    private volatile @Nullable Thread standing;
    // For an application that spins only now and then: how many chances to stand by to let pass, and how many are left.
    private int distrust;
    private int chancesToSkip;

    /** For a thread that has polled in vain. If it gets the turn, it must {@link #release} it. */
    public boolean tryTake() {
        polls.setOpaque(Math.min(polls.getOpaque() + 1, POLLS_TO_STAND_BY));
        return holder.getOpaque() == Holder.NOBODY && !recalled && holder.compareAndSet(Holder.NOBODY, Holder.POLLER);
    }

    public void release() {
        holder.setRelease(Holder.NOBODY);
    }

    /** Whether the link's thread is away from the sockets, and will look at them again before it sleeps on them. */
    public boolean isLeftToPollers() {
        return holder.get() != Holder.LINK;
    }

    /** Ends this stand-by, or the next: a poller is about to sleep, or there is work that only the link's thread may do. */
    public void recall() {
        polls.setOpaque(0);
        recalled = true;
        LockSupport.unpark(standing);
    }

    /**
     * For the link's thread, between two waits. Returns at once, or else when nobody spins any more. The thread must then
     * look for whatever it may have been recalled for.
     */
    public void standBy() {
        if (!pollersSpin()) {
            return;
        }
        standing = Thread.currentThread();
        holder.set(Holder.NOBODY);
        int naps = 0;
        while (nap()) {
            naps = Math.min(naps + 1, NAPS_OF_A_STEADY_POLLER);
        }
        standing = null;
        if (naps == NAPS_OF_A_STEADY_POLLER) {
            distrust = 0;
        } else if (!recalled) {
            distrust = Math.min(2 * distrust + 1, MOST_DISTRUST);
            chancesToSkip = distrust;
        }
        recalled = true; // Keeps a spinning poller from taking the turn again and again.
        while (!holder.compareAndSet(Holder.NOBODY, Holder.LINK)) {
            LockSupport.parkNanos(TURN_WAIT_NANOS);
        }
        recalled = false;
    }

    private boolean pollersSpin() {
        if (recalled) {
            recalled = false;
            return false;
        }
        if (polls.getAndSet(0) < POLLS_TO_STAND_BY) {
            return false;
        }
        if (chancesToSkip > 0) {
            chancesToSkip--;
            return false;
        }
        return true;
    }

    /** Returns whether the pollers have kept up meanwhile. */
    private boolean nap() {
        long end = System.nanoTime() + NAP_NANOS;
        for (long left = NAP_NANOS; left > 0 && !recalled; left = end - System.nanoTime()) {
            LockSupport.parkNanos(this, left);
            Thread.interrupted(); // A stray interrupt would turn every later nap into a spin.
        }
        return !recalled && (polls.getAndSet(0) >= POLLS_PER_NAP || holder.get() == Holder.POLLER);
    }
}
