package io.verbatim.netty;

import io.netty.buffer.ByteBuf;
import io.verbatim.QueuePair;
import io.verbatim.RemoteMemory;
import io.verbatim.SendRequest;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;

/**
 * This side's stream, and everything that it posts. Bytes are first <em>staged</em> in the send buffer, and only if the
 * peer's window has room for them. So one message can always carry all that is staged, and closing never waits for a
 * slow reader.
 */
final class Outbound {
    /** A message follows at most two writes, since the rings wrap. */
    private static final int REQUESTS_PER_MESSAGE = 3;
    static final int SEND_DEPTH = REQUESTS_PER_MESSAGE * Credits.RECEIVES + 1;
    /** Messages without writes hold little, so few of them need a completion. */
    private static final int SIGNAL_INTERVAL = 8;

    private final ChannelMemory memory;
    private final QueuePair queuePair;
    private final Credits credits;
    private final Inbound inbound;
    private final RemoteMemory peerWindow;
    private final ByteRing buffer;
    /** The size of the smaller ring. A write that crosses no multiple of it wraps in neither. */
    private final int stride;
    private final int inlineBytes;
    private final SendRequest[] chain = {new SendRequest(), new SendRequest(), new SendRequest()};
    /** By slot: the position that its message announced. */
    private final long[] announced = new long[Credits.RECEIVES];
    // Positions in the stream.
    private long staged;
    private long posted;
    private long completed;
    private long consumedByPeer;
    private int completedMessages;
    private int flags;
    private int postedFlags;

    Outbound(ChannelMemory memory, QueuePair queuePair, Credits credits, Inbound inbound, RemoteMemory peerWindow) {
        this.memory = memory;
        this.queuePair = queuePair;
        this.credits = credits;
        this.inbound = inbound;
        this.peerWindow = peerWindow;
        buffer = new ByteRing(memory.localBytes, memory.sizes.sendBuffer());
        stride = (int) Math.min(buffer.size(), peerWindow.size());
        inlineBytes = queuePair.spec().inlineBytes();
    }

    /** How many bytes can be staged now. */
    int room() {
        return (int) (Math.min(completed + buffer.size(), consumedByPeer + peerWindow.size()) - staged);
    }

    int unposted() {
        return (int) (staged - posted);
    }

    void stage(ByteBuf source, int length) {
        buffer.put(staged, source, length);
        staged += length;
    }

    /** A sink for a file region, which takes what there is room for. */
    WritableByteChannel sink() {
        return new WritableByteChannel() {
            @Override
            public int write(ByteBuffer source) {
                int length = Math.min(room(), source.remaining());
                buffer.put(staged, source, source.position(), length);
                source.position(source.position() + length);
                staged += length;
                return length;
            }

            @Override
            public boolean isOpen() {
                return true;
            }

            @Override
            public void close() {
                // The stream is not the region's to end.
            }
        };
    }

    void end() {
        flags |= Message.END;
    }

    void close() {
        flags |= Message.END | Message.CLOSE;
    }

    /** Posts a message if there is news for the peer and a credit for it, and says whether it did. */
    boolean transmit() {
        // A slot and its places in the send queue are free only when this side has seen the completion.
        if ((postedFlags & Message.CLOSE) != 0 || credits.sent() - completedMessages >= Credits.RECEIVES) {
            return false;
        }
        boolean news = staged != posted || flags != postedFlags || inbound.mustReport();
        if ((news && credits.maySend()) || credits.mustReturn() || (flags & Message.CLOSE) != 0) {
            post();
            return true;
        }
        return false;
    }

    /** The connecting side's first message, before which iWARP lets the other side send nothing. */
    void greet() {
        post();
    }

    /** The message with that id has completed, and with it everything before. */
    void onCompleted(long id) {
        completedMessages = (int) id + 1;
        completed = announced[(int) id & (Credits.RECEIVES - 1)];
    }

    void onConsumed(long count) throws ProtocolException {
        if (count < consumedByPeer || count > posted) {
            throw new ProtocolException("it claims to have read " + count + " bytes, not from " + consumedByPeer
                    + " to " + posted);
        }
        consumedByPeer = count;
    }

    private void post() {
        int number = credits.sent();
        int slot = memory.sendSlot(number);
        ByteBuffer slots = memory.localBytes;
        int length = Message.HEADER_BYTES;
        int writes = 0;
        if (unposted() > Message.MOST_PAYLOAD) {
            writes = chainWrites();
        } else if (unposted() > 0) {
            buffer.get(posted, slots, slot + length, unposted());
            length += unposted();
        }
        slots.putInt(slot + Message.FLAGS_OFFSET, flags).putInt(slot + Message.TAKEN_OFFSET, credits.spend())
                .putLong(slot + Message.WRITTEN_OFFSET, staged)
                .putLong(slot + Message.CONSUMED_OFFSET, inbound.report());
        announced[number & (Credits.RECEIVES - 1)] = staged;
        posted = staged;
        postedFlags = flags;

        SendRequest send = chain[writes].send(memory.local, slot, length).id(number);
        if (length <= inlineBytes) {
            send.inline();
        }
        if (writes > 0 || (number + 1) % SIGNAL_INTERVAL == 0) {
            send.signaled();
        }
        if (writes == 0) {
            queuePair.postSend(send);
        } else {
            queuePair.postSend(chain, writes + 1);
        }
    }

    private int chainWrites() {
        int count = 0;
        for (long from = posted; from < staged;) {
            long length = Math.min(staged - from, stride - (from & (stride - 1)));
            chain[count++].write(memory.local, buffer.offsetOf(from), length, peerWindow,
                    from & (peerWindow.size() - 1));
            from += length;
        }
        return count;
    }
}
