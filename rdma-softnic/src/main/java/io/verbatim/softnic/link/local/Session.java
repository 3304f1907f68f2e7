package io.verbatim.softnic.link.local;

import io.verbatim.softnic.fault.Injector;
import io.verbatim.softnic.link.local.ControlSocket.Kind;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * One end of a socket and two rings, which carry all requests of one device to another, and their answers. Requests in
 * the other direction have a session of their own. So reading an answer never needs room in a ring, and two devices
 * cannot wait for each other.
 */
abstract sealed class Session permits Route, Visitor {
    final Exchange exchange;
    final ControlSocket socket = new ControlSocket();
    final Calls calls = new Calls(this);
    final Gates gates;
    final MappedRegions regions = new MappedRegions();
    final Ring incoming = new Ring();
    final Ring outgoing = new Ring();
    private final BiConsumer<Kind, ByteBuffer> dispatcher = this::dispatch;
    private volatile Identity peer = Identity.UNKNOWN;
    private volatile @Nullable Throwable fault;
    private volatile boolean closed;
    private @Nullable RingFile file;

    Session(Exchange exchange) {
        this.exchange = exchange;
        Injector injector = exchange.link.adapter.injector();
        // Only a responder's gate lets requests bypass the injected faults.
        gates = new Gates(() -> this instanceof Visitor && injector.isOn());
    }

    /** Takes the peer's first message, on the link's thread. The rings must be attached afterwards. */
    abstract void greeted(Greeting greeting) throws IOException;

    /** Takes the news of a gate that the peer has opened, on the link's thread. */
    abstract void gateOpened(ByteBuffer body);

    /** A hint, for a thread that does not have the turn, that {@link #advance} has something to do. */
    abstract boolean seemsBusy();

    /**
     * Handles at most so many frames, and returns whether it did anything. The caller has the turn of {@link Progress}.
     *
     * @param thorough whether to look for the {@link Receipts} of unsignalled requests too
     */
    abstract boolean advance(int limit, boolean thorough);

    final Identity peer() {
        return peer;
    }

    /** Whether the peer has said who it is, now or before the session closed. */
    final boolean isGreeted() {
        return peer.gidLow() != 0;
    }

    final boolean isClosed() {
        return closed;
    }

    /** What broke the session; null if nothing did, or the peer merely went away. */
    final @Nullable Throwable fault() {
        return fault;
    }

    final void attach(RingFile rings, MemorySegment in, MemorySegment out) {
        file = rings;
        incoming.attach(in);
        outgoing.attach(out);
    }

    final void send(Kind kind, ByteBuffer body) {
        if (!socket.send(kind, body)) {
            fail(new PeerFault("it has stopped reading its socket"));
        }
    }

    /** Wakes the peer, if it sleeps, for frames that were published or room that was made. */
    final void alertPeer() {
        VarHandle.fullFence(); // Else this side could miss the flag while the peer misses the frame.
        if (outgoing.takeSleeper()) {
            socket.wake();
        }
    }

    /** Follows a run of frames that were released. {@code awaited} says that the peer needs more than their room. */
    final void released(boolean awaited) {
        VarHandle.fullFence();
        if ((incoming.takeWishForRoom() || awaited) && outgoing.takeSleeper()) {
            socket.wake();
        }
    }

    /** Has the link's thread close the session. Any thread may call it, under any lock. */
    final void fail(Throwable cause) {
        if (fault == null) {
            fault = cause;
            exchange.closeSoon(this);
        }
    }

    /** Serves the socket on the link's thread. Returns false if the peer has gone. */
    final boolean serve(SelectionKey key) {
        if (key.isWritable()) {
            socket.flush();
        }
        try {
            return fault != null || socket.receive((SocketChannel) key.channel(), dispatcher);
        } catch (BufferUnderflowException truncated) {
            throw new PeerFault("a message is too short");
        }
    }

    /** On the link's thread, once {@link Progress} has let go of it. */
    void close() {
        synchronized (this) {
            closed = true;
        }
        // Both come first: a peer that finds the socket closed takes it that nothing of its memory is being touched.
        regions.unmapAll();
        gates.end(fault != null);
        socket.close();
        if (file != null) {
            file.close();
        }
        calls.endAll();
    }

    private void dispatch(Kind kind, ByteBuffer body) {
        if (isGreeted() == (kind == Kind.GREETING)) {
            throw new PeerFault("it sent " + kind + " out of turn");
        }
        switch (kind) {
            case GREETING -> greet(Greeting.decode(body));
            case SHARE -> map(MappedRegions.Share.decode(body));
            case MAPPED -> exchange.link.doorway.mapped(body.getLong(), this);
            case UNSHARE -> regions.unmap(body.getInt());
            case GATE -> gateOpened(body);
            default -> calls.receive(kind, body);
        }
    }

    private void map(MappedRegions.Share share) {
        if (regions.map(exchange.registry.memory(peer.lid()), share)) {
            send(Kind.MAPPED, ControlSocket.body().putLong(share.serial()));
            exchange.regionsMapped.increment();
        }
    }

    private void greet(Greeting greeting) {
        try {
            greeted(greeting);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
        peer = greeting.device();
        exchange.progress.add(this);
    }
}
