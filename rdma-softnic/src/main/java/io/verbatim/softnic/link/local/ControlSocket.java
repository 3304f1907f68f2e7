package io.verbatim.softnic.link.local;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A session's Unix-domain socket. A message is its kind, the length of its body in one byte, and the body, big-endian.
 * A zero between messages only wakes the reader. Any thread may send, and never blocks; the link's thread receives.
 */
final class ControlSocket {
    /** In the order of their codes. */
    enum Kind {
        GREETING, CONNECT, ACCEPT, READY, REJECT, REFUSE, DISCONNECT, SHARE, MAPPED, UNSHARE, GATE
    }

    private static final Logger LOG = LoggerFactory.getLogger(ControlSocket.class);
    private static final Codes<Kind> KINDS = new Codes<>(Kind.class, List.of(Kind.values()));
    private static final int HEADER_BYTES = 2;
    private static final int LARGEST_BODY = 255;
    private static final int INPUT_BYTES = 4096;
    /** Bounds the memory that a stopped peer can tie up. */
    private static final int MOST_UNSENT = 1 << 17;

    private final ByteBuffer input = ByteBuffer.allocateDirect(INPUT_BYTES);
    private final ByteBuffer wakeUp = ByteBuffer.allocateDirect(1);
    private final Deque<ByteBuffer> unsent = new ArrayDeque<>();
    private @Nullable SelectionKey key;
    private boolean closed;

    static ByteBuffer body() {
        return ByteBuffer.allocate(LARGEST_BODY);
    }

    /** Sends the greeting, if there is one yet, and then what was sent before there was a socket. */
    synchronized void attach(SelectionKey connected, @Nullable Greeting greeting) {
        key = connected;
        if (greeting != null) {
            unsent.addFirst(message(Kind.GREETING, greeting.encode()));
        }
        flush();
    }

    /** Sends what was put into the body. Returns false if the peer has left too much unread. */
    synchronized boolean send(Kind kind, ByteBuffer body) {
        if (unsent.size() >= MOST_UNSENT) {
            return false;
        }
        if (!closed) {
            unsent.add(message(kind, body));
            flush();
        }
        return true;
    }

    /** Bytes that are still on their way will wake the peer as well as this one would. */
    synchronized void wake() {
        if (key != null && unsent.isEmpty()) {
            write(key, wakeUp.clear());
        }
    }

    synchronized void flush() {
        if (key == null) {
            return;
        }
        while (!unsent.isEmpty() && write(key, unsent.element())) {
            unsent.remove();
        }
        int wanted = SelectionKey.OP_READ | (unsent.isEmpty() ? 0 : SelectionKey.OP_WRITE);
        if (key.interestOps() != wanted) {
            key.interestOps(wanted).selector().wakeup();
        }
    }

    /** Hands over the messages that have come. Returns false when the peer has closed its end or died. */
    boolean receive(SocketChannel channel, BiConsumer<Kind, ByteBuffer> handler) {
        try {
            if (channel.read(input) < 0) {
                return false;
            }
        } catch (IOException reset) {
            return false;
        }
        input.flip();
        while (input.hasRemaining()) {
            int at = input.position();
            if (input.get(at) == 0) {
                input.get();
                continue;
            }
            int bytes = input.remaining() < HEADER_BYTES ? LARGEST_BODY : Byte.toUnsignedInt(input.get(at + 1));
            if (input.remaining() < HEADER_BYTES + bytes) {
                break;
            }
            input.position(at + HEADER_BYTES + bytes);
            handler.accept(KINDS.at(input.get(at)), input.slice(at + HEADER_BYTES, bytes));
        }
        input.compact();
        return true;
    }

    synchronized void close() {
        flush();
        if (key != null) {
            Exchange.closeQuietly(key.channel());
        }
        key = null;
        closed = true;
        unsent.clear();
    }

    private static ByteBuffer message(Kind kind, ByteBuffer body) {
        body.flip();
        return ByteBuffer.allocate(HEADER_BYTES + body.remaining()).put(KINDS.of(kind)).put((byte) body.remaining())
                .put(body).flip();
    }

    /** Returns whether the bytes are done with. */
    private static boolean write(SelectionKey key, ByteBuffer bytes) {
        try {
            ((SocketChannel) key.channel()).write(bytes);
            return !bytes.hasRemaining();
        } catch (IOException gone) {
            LOG.trace("The peer has gone, as the next read will show", gone);
            return true;
        }
    }
}
