package io.verbatim.softnic.link.local;

import io.verbatim.softnic.adapter.Requester;
import io.verbatim.softnic.adapter.Scheduler.Timer;
import io.verbatim.softnic.adapter.SendEntry;
import io.verbatim.softnic.adapter.SoftQueuePair;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The dialling end of a session: this device's requests go out, and answers come in. Its monitor guards the outgoing
 * ring and the queue pairs that wait, in turn, for the session to open or for room.
 */
final class Route extends Session {
    /** After this long without room, UC and UD lose their messages, so a stopped peer holds up no other. */
    private static final long STALL_NANOS = TimeUnit.SECONDS.toNanos(2);

    enum Admission {
        /** One frame may be published. */
        GRANTED,
        /** The requester will be resumed. */
        DEFERRED,
        /** The message goes nowhere. */
        LOST
    }

    /** A queue pair's place in the line. The requester's lock guards it. */
    static final class Waiter {
        private final Requester requester;
        private final boolean reliable;
        private @Nullable Route queuedAt;
        private @Nullable Route route;
        private boolean deferred;

        Waiter(Requester requester, boolean reliable) {
            this.requester = requester;
            this.reliable = reliable;
        }

        /** Dials a dead peer again for each new unreliable message, and for a reliable one at each retry. */
        Route routeTo(Exchange exchange, int lid) {
            if (route == null || route.lid != lid || (route.isClosed() && !reliable && !deferred)) {
                route = exchange.routeTo(lid);
            }
            deferred = false;
            return route;
        }

        void forgetRoute() {
            route = null;
        }
    }

    final int lid;
    /** To be filled and published under the monitor, after {@link #admit}. */
    final RequestFrame request = new RequestFrame(outgoing);
    final Receipts receipts;
    final Packer packer;
    private final AnswerFrame answer = new AnswerFrame(incoming);
    private final int serial;
    private final Path file;
    private final Queue<Waiter> waiters = new ArrayDeque<>();
    private final Timer stallTimer;
    private volatile int waiting;
    private long lastMoved;
    private boolean stalled;

    Route(Exchange exchange, int lid, int serial) {
        super(exchange);
        this.lid = lid;
        this.serial = serial;
        receipts = new Receipts(exchange.link.adapter);
        packer = new Packer(this, request, receipts);
        file = exchange.registry.rings(exchange.link.identity.lid(), serial);
        stallTimer = exchange.link.adapter.scheduler().newTimer(this::checkStall);
    }

    /** On the link's thread. */
    void connected(SelectionKey key) throws IOException {
        RingFile rings = RingFile.create(file);
        attach(rings, rings.answers(), rings.requests());
        gates.attach(rings.requestersGates(), rings.respondersGates());
        socket.attach(key, new Greeting(exchange.link.identity, serial));
    }

    /** The caller holds the requester's lock and this monitor. */
    Admission admit(Waiter waiter) {
        if (isClosed()) {
            return Admission.LOST;
        }
        if (hasRoom(false)) {
            stalled = false;
            return Admission.GRANTED;
        }
        if (stalled && !waiter.reliable) {
            return Admission.LOST;
        }
        if (!equals(waiter.queuedAt)) {
            if (waiters.isEmpty()) {
                lastMoved = System.nanoTime();
                stallTimer.runWithin(STALL_NANOS);
            }
            waiter.queuedAt = this;
            waiters.add(waiter);
            waiting = waiters.size();
        }
        // Asked only now, so that whoever is told of the room finds the waiter.
        waiter.deferred = !hasRoom(true);
        return waiter.deferred ? Admission.DEFERRED : Admission.GRANTED;
    }

    /** Says whether {@link #request}, which is all of that request, can be quiet. The caller holds this monitor. */
    boolean expectReceipt(SendEntry whole) {
        if (!receipts.hasRoom()) {
            return false;
        }
        receipts.add(outgoing.endOfFrame(request.payloadBytes), request, whole.sequence(), 1, whole.signaled());
        return true;
    }

    @Override
    void greeted(Greeting greeting) {
        if (greeting.device().lid() != lid) {
            throw new PeerFault("the socket of LID " + lid + " leads to LID " + greeting.device().lid());
        }
        Registry.delete(file);
    }

    @Override
    void gateOpened(ByteBuffer body) {
        SoftQueuePair queuePair = exchange.link.adapter.queuePair(body.getInt());
        int connection = body.getInt();
        Pass pass = new Pass(regions, gates.peers(body.getInt(), body.getInt()), Permit.decode(body));
        if (queuePair != null && queuePair.channel() instanceof ConnectedChannel channel) {
            channel.admitted(peer(), connection, pass);
        }
    }

    @Override
    boolean seemsBusy() {
        return incoming.seemsFilled() || waiting > 0 || receipts.areDue(false);
    }

    @Override
    boolean advance(int limit, boolean thorough) {
        // Read first: the answer to each frame before this position is then in sight.
        long released = receipts.areDue(thorough) ? outgoing.released() : 0;
        int done = 0;
        for (int bytes; done < limit && (bytes = incoming.peek()) >= 0; done++) {
            answer.read(bytes);
            receipts.answered(answer.requestEnd, answer.acceptedInFrame);
            SoftQueuePair queuePair = exchange.link.adapter.queuePair(answer.destination);
            if (queuePair != null && queuePair.channel() instanceof ConnectedChannel channel) {
                channel.answered(this, answer);
            }
            answer.consume();
        }
        if (done > 0) {
            incoming.release();
            released(false);
        }
        boolean moved = done > 0;
        if (released > 0 && done < limit) {
            moved |= receipts.settle(released);
        }
        for (int turns = waiting; turns > 0 && resumeNext(true); turns--) {
            moved = true;
        }
        return moved;
    }

    @Override
    void close() {
        super.close();
        Registry.delete(file);
        stallTimer.cancel();
        resumeAll();
    }

    /** The caller holds this monitor. */
    boolean hasRoom(boolean ask) {
        try {
            return isGreeted() && fault() == null && (ask ? outgoing.askForRoom() : outgoing.hasRoom());
        } catch (PeerFault fault) {
            fail(fault);
            return false;
        }
    }

    private void checkStall() {
        synchronized (this) {
            long left = lastMoved + STALL_NANOS - System.nanoTime();
            if (waiters.isEmpty()) {
                return;
            }
            stallTimer.runWithin(left > 0 ? left : STALL_NANOS);
            if (left > 0) {
                return;
            }
            stalled = true;
        }
        resumeAll();
    }

    private void resumeAll() {
        int turns = waiting;
        while (turns > 0 && resumeNext(false)) {
            turns--;
        }
    }

    private boolean resumeNext(boolean onlyWithRoom) {
        Waiter next;
        synchronized (this) {
            if (waiters.isEmpty() || (onlyWithRoom && !hasRoom(true))) {
                return false;
            }
            next = waiters.remove();
            waiting = waiters.size();
            lastMoved = System.nanoTime();
        }
        synchronized (next.requester) {
            if (equals(next.queuedAt)) {
                next.queuedAt = null;
            }
            next.requester.resume();
        }
        return true;
    }
}
