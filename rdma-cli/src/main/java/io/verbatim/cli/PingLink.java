package io.verbatim.cli;

import io.verbatim.Access;
import io.verbatim.Completion;
import io.verbatim.CompletionQueue;
import io.verbatim.Connection;
import io.verbatim.ConnectionOptions;
import io.verbatim.Device;
import io.verbatim.MemoryRegion;
import io.verbatim.ProtectionDomain;
import io.verbatim.QueuePairSpec;
import io.verbatim.ReceiveRequest;
import io.verbatim.RemoteMemory;
import io.verbatim.SendRequest;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The messages of rping's protocol. A client advertises memory and waits for a go-ahead, twice a ping: the server reads
 * the first, and writes what it read into the second. Both kinds of message have this form, big-endian:
 * <pre>
 * 0           8       12       16
 * +-----------+-------+--------+
 * | address   | key   | size   |
 * +-----------+-------+--------+
 * </pre>
 */
final class PingLink {
    static final int MIN_BYTES = 32;
    static final int MAX_BYTES = 65_535;
    private static final int MESSAGE_BYTES = 16;
    private static final int DEPTH = 4;

    private final Connection connection;
    private final CompletionQueue completions;
    private final Duration timeout;
    /** The incoming message, and then the outgoing one. */
    private final MemoryRegion messages;
    private final Queue<RemoteMemory> received = new ArrayDeque<>();
    private boolean sendCompleted;
    private @Nullable VerbsException failure;

    private PingLink(Connection connection, Duration timeout) {
        this.connection = connection;
        this.timeout = timeout;
        completions = connection.queuePair().spec().sendCompletions();
        messages = domain().allocate(2 * MESSAGE_BYTES, Access.LOCAL_WRITE);
    }

    /** The device owns all that this makes. */
    static PingLink establish(Device device, ConnectionOptions options,
            BiFunction<ProtectionDomain, QueuePairSpec, Connection> preparer) throws InterruptedException {
        QueuePairSpec spec = QueuePairSpec.reliable(device.createCompletionQueue(2 * DEPTH)).withDepths(DEPTH, DEPTH);
        PingLink link = new PingLink(preparer.apply(device.allocateDomain(), spec), options.timeout());
        link.postReceive();
        link.connection.establish();
        return link;
    }

    ProtectionDomain domain() {
        return connection.queuePair().domain();
    }

    void send(RemoteMemory memory) throws InterruptedException {
        message(MESSAGE_BYTES).putLong(memory.address()).putInt(memory.key()).putInt((int) memory.size());
        complete(new SendRequest().send(messages, MESSAGE_BYTES, MESSAGE_BYTES));
    }

    RemoteMemory receive() throws InterruptedException {
        await(() -> !received.isEmpty());
        return received.remove();
    }

    void complete(SendRequest request) throws InterruptedException {
        sendCompleted = false;
        connection.queuePair().postSend(request.signaled());
        await(() -> sendCompleted);
    }

    void disconnect() throws InterruptedException {
        connection.disconnect();
    }

    private void await(BooleanSupplier done) throws InterruptedException {
        while (!done.getAsBoolean()) {
            if (failure != null) {
                // A flush only says that the connection is over; its end says why.
                throw connection.awaitEnd(timeout).orElse(failure);
            }
            if (completions.await(this::take, timeout) == 0) {
                throw connection.endCause().orElseGet(() -> new VerbsException(Reason.TIMED_OUT,
                        "The peer was silent for " + timeout.toSeconds() + " seconds."));
            }
        }
    }

    private void take(Completion completion) {
        if (!completion.isSuccess()) {
            failure = new VerbsException(Reason.REQUEST_FAILED, completion + ": " + completion.status().meaning());
        } else if (!completion.isReceive()) {
            sendCompleted = true;
        } else if (completion.length() == MESSAGE_BYTES) {
            ByteBuffer message = message(0);
            long address = message.getLong();
            int key = message.getInt();
            received.add(RemoteMemory.of(address, Integer.toUnsignedLong(message.getInt()), key));
            postReceive();
        } else {
            throw new CommandFailure("The peer sent " + completion.length() + " bytes where rping sends 16.");
        }
    }

    private void postReceive() {
        connection.queuePair().postReceive(new ReceiveRequest().receive(messages, 0, MESSAGE_BYTES));
    }

    private ByteBuffer message(int offset) {
        return messages.segment().asSlice(offset, MESSAGE_BYTES).asByteBuffer();
    }
}
