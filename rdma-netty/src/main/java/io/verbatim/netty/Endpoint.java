package io.verbatim.netty;

import io.verbatim.Completion;
import io.verbatim.CompletionHandler;
import io.verbatim.CompletionQueue;
import io.verbatim.Connection;
import io.verbatim.ConnectionHandler;
import io.verbatim.ConnectionOptions;
import io.verbatim.ConnectionRequest;
import io.verbatim.Limit;
import io.verbatim.Operation;
import io.verbatim.Poller;
import io.verbatim.QueuePairSpec;
import io.verbatim.ReceiveRequest;
import io.verbatim.RemoteMemory;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One end of a stream: what the kernel's socket is to a TCP channel. It shares no verbs object with another, so it can
 * move between event loops, and it outlives its channel until the peer has everything.
 *
 * <p>One thread uses it at a time. Handlers of the poller only take note; its owner then acts, in {@link #serve()}.
 */
final class Endpoint extends Served {
    /** A header and a small payload. Devices size every descriptor for it. */
    private static final int INLINE_BYTES = 128;

    final Inbound inbound;
    private final SharedDevice shared;
    private final ChannelMemory memory;
    private final CompletionQueue completions;
    private final Connection connection;
    private final ConnectionSettings settings;
    private final Credits credits = new Credits();
    private final ReceiveRequest receive = new ReceiveRequest();
    private final CompletionHandler completionHandler = this::onCompletion;
    private List<Poller.Registration> registrations = List.of();
    private Runnable owner = () -> {
    };
    /** Null until the peer's handshake has come. */
    private @Nullable Outbound outbound;
    private @Nullable InetSocketAddress localAddress;
    /** Whether the connecting side's first message has been posted there, or has arrived here. */
    private boolean opened;
    private boolean peerClosed;
    private @Nullable IOException failure;
    private boolean disconnected;
    private boolean closing;
    private boolean released;

    private interface Preparation {
        Connection prepare(ChannelMemory memory, QueuePairSpec spec, ConnectionOptions options);
    }

    private Endpoint(SharedDevice shared, ConnectionSettings wanted, Duration timeout, Preparation preparation) {
        this.shared = shared;
        memory = shared.memory.take(wanted.sizes());
        settings = wanted.with(memory.sizes);
        inbound = new Inbound(memory);
        CompletionQueue queue = null;
        try {
            // One more for the keep-alive probe.
            queue = shared.device.createCompletionQueue(Outbound.SEND_DEPTH + Credits.RECEIVES + 1);
            completions = queue;
            QueuePairSpec spec = QueuePairSpec.reliable(queue).withDepths(Outbound.SEND_DEPTH, Credits.RECEIVES)
                    .withOperations(Operation.SEND, Operation.WRITE)
                    .withInline((int) Math.min(INLINE_BYTES, shared.device.capabilities().limit(Limit.INLINE_BYTES)));
            connection = preparation.prepare(memory, spec,
                    settings.connectionOptions(timeout).withPrivateData(Handshake.encode(memory.window.remote())));
            for (int i = 0; i < Credits.RECEIVES; i++) {
                postReceive(i);
            }
            connection.start();
        } catch (RuntimeException refusal) {
            if (queue != null) {
                queue.close();
            }
            shared.memory.giveBack(memory);
            throw refusal;
        }
        shared.retain();
    }

    /** Starts connecting. */
    static Endpoint connect(SharedDevice shared, InetSocketAddress peer, ConnectionSettings settings,
            Duration timeout) {
        return new Endpoint(shared, settings, timeout, (memory, spec, options) -> memory.domain.prepare(peer, spec,
                options));
    }

    /** Starts accepting. The connection is dropped unless the peer has greeted within the timeout. */
    static Endpoint accept(SharedDevice shared, ConnectionRequest request, ConnectionSettings settings,
            Duration timeout) throws ProtocolException {
        RemoteMemory window = Handshake.decode(request.privateData());
        Endpoint endpoint = new Endpoint(shared, settings, timeout,
                (memory, spec, options) -> request.prepare(memory.domain, spec, options));
        endpoint.openOutbound(window);
        endpoint.expireAfter(timeout);
        return endpoint;
    }

    /** From now on that loop serves it, and runs {@code newOwner} whenever something may have changed. */
    void attach(RdmaIoHandler loop, Runnable newOwner) {
        detach();
        owner = newOwner;
        join(loop);
        if (!disconnected) {
            try {
                registrations = List.of(loop.poller.register(completions, completionHandler).onFailure(this::fail),
                        loop.poller.register(connection, new Events()).onFailure(this::fail));
            } catch (VerbsException closed) {
                fail(closed);
            }
        }
        wake();
    }

    void detach() {
        registrations.forEach(Poller.Registration::cancel);
        registrations = List.of();
        leave();
    }

    /** Whether both sides have been able to send. It stays true after the end. */
    boolean wasOpened() {
        return opened;
    }

    /** Whether nothing more can be sent or can arrive. */
    boolean isOver() {
        return peerClosed || failure != null || released;
    }

    /** Null unless it is over and the peer did not close it in order. */
    @Nullable
    IOException failure() {
        return failure;
    }

    Outbound outbound() {
        return Objects.requireNonNull(outbound);
    }

    /** With the sizes that it got. */
    ConnectionSettings settings() {
        return settings;
    }

    InetSocketAddress peer() {
        return connection.peer();
    }

    InetSocketAddress localAddress() {
        return Objects.requireNonNull(localAddress);
    }

    /** Takes in what has completed, without waiting for the loop. */
    void poll() {
        try {
            if (!disconnected) {
                completions.poll(completionHandler);
            }
        } catch (VerbsException broken) {
            fail(broken);
        }
    }

    /** Tells the peer whatever is due. */
    void transmit() {
        try {
            if (opened && !isOver() && outbound().transmit()) {
                noteTraffic();
            }
        } catch (VerbsException refused) {
            fail(refused);
        }
    }

    /**
     * Sends what is staged, and frees everything once the peer has hung up or {@code linger} has passed. Only the
     * hang-up shows that the bytes arrived, since on iWARP a completion does not.
     */
    void close(Duration linger, Runnable whenReleased) {
        if (linger.isPositive() && opened && !isOver() && isJoined()) {
            closing = true;
            owner = whenReleased;
            expireAfter(linger);
            outbound().close();
            transmit();
        } else {
            release();
            whenReleased.run();
        }
    }

    /** Frees everything at once. Unless the peer has closed, it sees a reset. */
    void release() {
        if (!released) {
            released = true;
            detach();
            disconnect();
            shared.memory.giveBack(memory);
            shared.release();
        }
    }

    @Override
    void serve() {
        if (isOver()) {
            disconnect();
        }
        if (closing && isOver()) {
            release();
            owner.run();
        } else {
            if (!closing) {
                owner.run();
            }
            transmit();
        }
    }

    @Override
    void expire() {
        fail(new VerbsException(Reason.TIMED_OUT, "The peer did not answer in time."));
    }

    private void openOutbound(RemoteMemory peerWindow) {
        outbound = new Outbound(memory, connection.queuePair(), credits, inbound, peerWindow);
    }

    private void postReceive(int index) {
        connection.queuePair().postReceive(receive.receive(memory.local, memory.receiveSlot(index), Message.BYTES)
                .id(index));
    }

    private void onCompletion(Completion completion) {
        if (isOver()) {
            return;
        }
        if (!completion.isSuccess()) {
            // The connection knows the first cause. If it has none yet, its handler will.
            connection.endCause().ifPresent(this::fail);
        } else if (completion.isReceive()) {
            try {
                onMessage((int) completion.id(), completion.length());
            } catch (ProtocolException violation) {
                fail(Failures.violation(peer(), violation));
            }
        } else {
            outbound().onCompleted(completion.id());
        }
        wake();
    }

    private void onMessage(int index, int length) throws ProtocolException {
        ByteBuffer slots = memory.localBytes;
        int slot = memory.receiveSlot(index);
        int flags = slots.getInt(slot + Message.FLAGS_OFFSET);
        if (outbound == null) {
            throw new ProtocolException("it sent a message before this side's first");
        }
        if (length < Message.HEADER_BYTES || (flags & ~(Message.END | Message.CLOSE)) != 0) {
            throw new ProtocolException("it sent " + length + " bytes that are no message");
        }
        if (!credits.take(slots.getInt(slot + Message.TAKEN_OFFSET))) {
            throw new ProtocolException("it returned credits that it does not have");
        }
        outbound.onConsumed(slots.getLong(slot + Message.CONSUMED_OFFSET));
        inbound.arrive(slots.getLong(slot + Message.WRITTEN_OFFSET), flags != 0, slots, slot + Message.HEADER_BYTES,
                length - Message.HEADER_BYTES);
        peerClosed = (flags & Message.CLOSE) != 0;
        postReceive(index);
        if (!opened) {
            open();
        }
    }

    private void open() {
        localAddress = connection.localAddress();
        opened = true;
        neverExpire();
    }

    private void fail(VerbsException cause) {
        fail(opened ? Failures.reset(peer(), cause) : Failures.connecting(peer(), cause));
    }

    private void fail(IOException cause) {
        if (!isOver()) {
            failure = cause;
        }
        wake();
    }

    /** The window stays, with what has not been read. */
    private void disconnect() {
        if (!disconnected) {
            disconnected = true;
            registrations.forEach(Poller.Registration::cancel);
            connection.close();
            completions.close();
        }
    }

    private final class Events implements ConnectionHandler {
        @Override
        public void established(Connection unused) {
            // An early message may have failed the connecting side.
            if (outbound == null && !isOver()) {
                try {
                    openOutbound(Handshake.decode(connection.privateData()));
                    outbound().greet();
                    open();
                } catch (ProtocolException foreign) {
                    fail(Failures.connecting(peer(), foreign));
                }
            }
            wake();
        }

        @Override
        public void ended(Connection unused, VerbsException cause) {
            // The last messages, and the one that closes in order, may still be in the queue.
            poll();
            fail(cause);
        }
    }
}
