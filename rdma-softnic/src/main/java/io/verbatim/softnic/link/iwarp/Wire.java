package io.verbatim.softnic.link.iwarp;

import io.verbatim.Gid;
import io.verbatim.softnic.fault.Injector;
import io.verbatim.softnic.pcap.StreamTap;
import java.io.IOException;
import java.lang.foreign.ValueLayout;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One TCP connection. Every byte of the link passes here. One thread at a time uses it. */
final class Wire {
    private static final Logger LOG = LoggerFactory.getLogger(Wire.class);

    final InetSocketAddress local;
    final InetSocketAddress peer;
    private final IwarpLink link;
    private final SocketChannel socket;
    private final SelectionKey key;
    private final Injector injector;
    private final StreamTap tap;
    private final Runnable rewatch = this::rewatch;
    private int interest;
    private boolean muted;

    private Wire(IwarpLink link, SocketChannel socket, InetSocketAddress peer) throws IOException {
        this.link = link;
        this.socket = socket;
        this.peer = peer;
        socket.setOption(StandardSocketOptions.TCP_NODELAY, true).setOption(StandardSocketOptions.SO_KEEPALIVE, true);
        local = (InetSocketAddress) socket.getLocalAddress();
        injector = link.adapter.injector();
        tap = new StreamTap(local, peer, injector::capture);
        key = link.reactor.register(socket);
    }

    /** A socket on the link's address, ready to {@link #connect}. */
    static Wire towards(IwarpLink link, InetSocketAddress peer) throws IOException {
        SocketChannel socket = SocketChannel.open(link.family());
        try {
            return new Wire(link, socket.bind(new InetSocketAddress(link.address, 0)), peer);
        } catch (IOException refused) {
            socket.close();
            throw refused;
        }
    }

    static Wire accepted(IwarpLink link, SocketChannel socket) throws IOException {
        try {
            return new Wire(link, socket, (InetSocketAddress) socket.getRemoteAddress());
        } catch (IOException refused) {
            socket.close();
            throw refused;
        }
    }

    /** Starts TCP's handshake, or goes on with it, and returns whether it is over. */
    boolean connect() throws IOException {
        boolean connected = socket.isConnected()
                || (socket.isConnectionPending() ? socket.finishConnect() : socket.connect(peer));
        if (connected && injector.isOn()) {
            await(SelectionKey.OP_WRITE); // Which brings the handler back once a cut has ended.
            if (isCut()) {
                return false;
            }
        }
        await(connected ? SelectionKey.OP_READ : SelectionKey.OP_CONNECT);
        return connected;
    }

    /** Names what the link's thread runs when the socket is ready. The previous handler may still run once. */
    void handleWith(Runnable handler) {
        key.attach(handler);
    }

    /** Says whether the handler wants to hear of room to write, beside bytes to read. */
    void awaitRoom(boolean wanted) {
        await(wanted ? SelectionKey.OP_READ | SelectionKey.OP_WRITE : SelectionKey.OP_READ);
    }

    /** Takes the socket out of the selection, or puts it back. Any thread may. */
    synchronized void mute(boolean wanted) {
        muted = wanted;
        rewatch();
    }

    /** Appends at most {@code most} bytes, and returns how many; -1 once the peer has closed. */
    int read(Block into, int most) throws IOException {
        if (injector.isOn() && isCut()) {
            return 0;
        }
        try {
            int count = socket.read(into.bytes.limit(into.end + most).position(into.end));
            if (count > 0) {
                into.end += count;
                link.counts.count(Event.STREAM_BYTES_RECEIVED, count);
            }
            return count;
        } finally {
            into.bytes.clear();
        }
    }

    /** Sends as many of the waiting bytes as TCP has room for, and returns how many. */
    int write(Block from) throws IOException {
        return injector.isOn() && isCut() ? 0 : emit(from);
    }

    private int emit(Block from) throws IOException {
        try {
            int count = socket.write(from.bytes.limit(from.end).position(from.start));
            from.start += count;
            link.counts.count(Event.STREAM_BYTES_SENT, count);
            return count;
        } finally {
            from.bytes.clear();
        }
    }

    /** Sends the first bytes of the stream, for which a socket always has room. */
    void write(MpaFrame frame) throws IOException {
        byte[] bytes = frame.encode();
        tap.opening(true, bytes);
        Block block = Block.of(bytes);
        emit(block);
        if (block.waiting() > 0) {
            throw new IOException("The socket took only part of an MPA frame");
        }
    }

    /** Shows a capture the peer's whole MPA frame. */
    void captureOpening(Block frame) {
        tap.opening(false, frame.memory.asSlice(0, frame.end).toArray(ValueLayout.JAVA_BYTE));
    }

    /** Shows a capture, if one runs, a whole FPDU. */
    void capture(boolean sent, Block block, int from, int bytes) {
        if (injector.isOn()) {
            tap.frame(sent, block.bytes.slice(from, bytes));
        }
    }

    void shutDownOutput() throws IOException {
        socket.shutdownOutput();
    }

    void close() {
        injector.cuts().forget(rewatch);
        tap.close();
        try {
            socket.close();
        } catch (IOException failure) {
            LOG.debug("Cannot close the socket to {}", peer, failure);
        }
        link.reactor.wake(); // The descriptor is freed by the next selection.
    }

    private void await(int operations) {
        if (operations != interest) {
            synchronized (this) {
                interest = operations;
                rewatch();
            }
        }
    }

    /** An injected partition stalls the stream. The socket is not watched meanwhile, since it may stay ready. */
    private synchronized boolean isCut() {
        boolean cut = injector.cuts().hold(Gid.of(peer.getAddress()), rewatch);
        if (cut) {
            link.reactor.watch(key, 0);
        }
        return cut;
    }

    private synchronized void rewatch() {
        link.reactor.watch(key, muted ? 0 : interest);
    }
}
