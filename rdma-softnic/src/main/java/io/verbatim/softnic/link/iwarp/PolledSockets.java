package io.verbatim.softnic.link.iwarp;

import io.verbatim.softnic.link.SocketTurn;
import java.io.IOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The link's sockets as polling threads serve them, while the {@link Reactor} stands by. A connection that has all the
 * traffic leaves the selection and is read unasked: that saves its peer the selector's bookkeeping, and this side a
 * system call. The turn guards it.
 */
final class PolledSockets {
    /** Leaving the selection and coming back are system calls too. */
    private static final int STREAK_TO_FAVOUR = 32;

    /** A handler whose work a poller can do. */
    record Established(Runnable handler, Wire wire, DataStream stream) implements Runnable {
        @Override
        public void run() {
            handler.run();
        }
    }

    private final Selector selector;
    private final SocketTurn turn;
    private final Consumer<SelectionKey> dispatcher = this::dispatch;
    private @Nullable DataStream latest;
    private int streak;
    private @Nullable Established favourite;
    private boolean favouritesTurn;
    private boolean moved;

    PolledSockets(Selector selector, SocketTurn turn) {
        this.selector = selector;
        this.turn = turn;
    }

    /** For a thread that polls. Returns whether there may be new completions. */
    boolean poll() {
        if (!turn.tryTake()) {
            return false;
        }
        try {
            // A read in vain holds the socket's lock against an arriving segment, so a selection goes between two.
            favouritesTurn = !favouritesTurn;
            if (favourite != null && favouritesTurn) {
                return favourite.stream.poll();
            }
            if (favourite != null && favourite.stream.end() != null) {
                handBack();
            }
            moved = false;
            selector.selectNow(dispatcher);
            return moved;
        } catch (IOException failure) {
            turn.recall(); // The link's thread will meet it too, and report it.
            return false;
        } finally {
            turn.release();
        }
    }

    /** Puts every socket back into the selection. */
    void handBack() {
        if (favourite != null) {
            favourite.wire.mute(false);
        }
        favourite = null;
        latest = null;
    }

    /** A poller holds a completion queue's lock, under which no connection may change. */
    private void dispatch(SelectionKey key) {
        if (!(key.attachment() instanceof Established established)) {
            turn.recall();
            return;
        }
        moved |= established.stream.poll();
        if (!established.stream.equals(latest)) {
            handBack();
            latest = established.stream;
            streak = 1;
        } else if (++streak == STREAK_TO_FAVOUR) {
            favourite = established;
            established.wire.mute(true);
        }
    }
}
