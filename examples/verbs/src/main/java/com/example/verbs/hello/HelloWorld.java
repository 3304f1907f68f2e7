package com.example.verbs.hello;

import io.verbatim.Access;
import io.verbatim.CompletionQueue;
import io.verbatim.Connection;
import io.verbatim.ConnectionOptions;
import io.verbatim.Device;
import io.verbatim.Listener;
import io.verbatim.MemoryRegion;
import io.verbatim.ProtectionDomain;
import io.verbatim.QueuePairSpec;
import io.verbatim.ReceiveRequest;
import io.verbatim.SendRequest;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** A client sends a name, and a server answers with a greeting. They could as well be on two hosts. */
public final class HelloWorld {
    private static final int MESSAGE_BYTES = 64;
    private static final int INBOX = 0;
    private static final int OUTBOX = MESSAGE_BYTES;
    private static final Duration TIMEOUT = Duration.ofSeconds(30);
    private static final ConnectionOptions OPTIONS = ConnectionOptions.defaults().withTimeout(TIMEOUT);

    private HelloWorld() {
    }

    public static String run(Device device) throws InterruptedException, ExecutionException {
        try (ExecutorService thread = Executors.newSingleThreadExecutor(); Listener listener = device.listen()) {
            var greeting = thread.submit(() -> ask(device, listener.address(), "world"));
            answer(device, listener);
            return greeting.get();
        }
    }

    private static String ask(Device device, InetSocketAddress server, String name) throws InterruptedException {
        // Closing a domain closes its memory and its connections.
        try (CompletionQueue completions = device.createCompletionQueue(2);
                ProtectionDomain domain = device.allocateDomain()) {
            MemoryRegion memory = domain.allocate(2 * MESSAGE_BYTES, Access.LOCAL_WRITE);
            Connection connection = domain.connect(server, spec(completions), OPTIONS);

            // A message needs a receive that is already posted, so the answer's comes before the question.
            connection.queuePair().postReceive(new ReceiveRequest().receive(memory, INBOX, MESSAGE_BYTES));
            memory.segment().setString(OUTBOX, name);
            connection.queuePair().postSend(new SendRequest().send(memory, OUTBOX, MESSAGE_BYTES).signaled());
            completions.awaitSuccess(2, TIMEOUT);

            connection.disconnect();
            return memory.segment().getString(INBOX);
        }
    }

    private static void answer(Device device, Listener listener) throws InterruptedException {
        try (CompletionQueue completions = device.createCompletionQueue(2);
                ProtectionDomain domain = device.allocateDomain()) {
            MemoryRegion memory = domain.allocate(2 * MESSAGE_BYTES, Access.LOCAL_WRITE);

            // The client may send as soon as it is accepted, so prepare, post the receive, and only then establish.
            Connection connection = listener.awaitRequest(TIMEOUT).orElseThrow().prepare(domain, spec(completions),
                    OPTIONS);
            connection.queuePair().postReceive(new ReceiveRequest().receive(memory, INBOX, MESSAGE_BYTES));
            connection.establish();
            completions.awaitSuccess(1, TIMEOUT);

            memory.segment().setString(OUTBOX, "Hello, " + memory.segment().getString(INBOX) + "!");
            connection.queuePair().postSend(new SendRequest().send(memory, OUTBOX, MESSAGE_BYTES).signaled());
            connection.awaitEnd(TIMEOUT);
        }
    }

    private static QueuePairSpec spec(CompletionQueue completions) {
        return QueuePairSpec.reliable(completions).withDepths(1, 1);
    }
}
