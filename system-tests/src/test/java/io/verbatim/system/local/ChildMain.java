package io.verbatim.system.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.verbatim.Connection;
import io.verbatim.ConnectionOptions;
import io.verbatim.Listener;
import io.verbatim.QueuePair;
import io.verbatim.QueuePairAddress;
import io.verbatim.QueuePairType;
import io.verbatim.ReceiveRequest;
import io.verbatim.RemoteMemory;
import io.verbatim.VerbsException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/** A process that answers each line of its input with one line, sleeps in between, and ends with its input. */
final class ChildMain {
    static final String ANSWER = "answer ";
    private static final HexFormat HEX = HexFormat.of();

    private final Node node;
    private final List<Connection> connections = new ArrayList<>();

    private ChildMain(Node node) {
        this.node = node;
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        try (Node node = new Node(arguments[0], Path.of(arguments[1]));
                BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8))) {
            ChildMain child = new ChildMain(node);
            for (String line; (line = input.readLine()) != null;) {
                System.out.println(ANSWER + child.obey(line.split(" ", -1)));
            }
        }
    }

    private Object obey(String[] words) throws InterruptedException {
        return switch (words[0]) {
            case "listen" -> listen(Integer.parseInt(words[1]));
            case "connect" -> connections.add(node.connect(Integer.parseInt(words[1])));
            case "add" -> node.add(connections.getLast(), Integer.parseInt(words[1]));
            case "pair" -> pair(QueuePairType.valueOf(words[1]), QueuePairAddress.decode(HEX.parseHex(words[2])));
            case "received" ->
                    node.await(1).getFirst() + " " + node.registered.segment().getString(Long.parseLong(words[1]));
            case "exit" -> {
                System.exit(0);
                yield "";
            }
            case "threads" -> linkThreads().size();
            case "all-threads" -> Thread.getAllStackTraces().size();
            case "cpu" -> linkThreads().stream()
                    .mapToLong(thread -> ManagementFactory.getThreadMXBean().getThreadCpuTime(thread.threadId())).sum();
            default -> throw new IllegalArgumentException(words[0]);
        };
    }

    /** Accepts on a thread of its own, which never polls. */
    private int listen(int port) {
        Listener listener = node.device.listen(new InetSocketAddress(port), 2048);
        ConnectionOptions options = Node.OPTIONS.withPrivateData(ByteBuffer.allocate(2 * RemoteMemory.ENCODED_BYTES)
                .put(node.allocated.remote().encode()).put(node.registered.remote().encode()).array());
        Thread.ofPlatform().daemon().name("acceptor").start(() -> {
            try {
                while (true) {
                    listener.awaitRequest(Node.PATIENCE).ifPresent(
                            request -> request.prepare(node.domain, node.spec(QueuePairType.RC), options).start());
                }
            } catch (InterruptedException | VerbsException closed) {
                System.out.println("No longer accepting: " + closed);
            }
        });
        return listener.address().getPort();
    }

    /** Makes a queue pair by hand, with one receive. */
    private String pair(QueuePairType type, QueuePairAddress peer) {
        QueuePair queuePair = node.domain.createQueuePair(node.spec(type));
        if (type == QueuePairType.UD) {
            queuePair.activate(Node.QUEUE_KEY);
        } else {
            queuePair.connectTo(peer);
        }
        queuePair.postReceive(new ReceiveRequest().receive(node.registered, 0, Node.MEMORY_BYTES));
        return HEX.formatHex(queuePair.address().encode());
    }

    static List<Thread> linkThreads() {
        return Thread.getAllStackTraces().keySet().stream().filter(thread -> thread.getName().startsWith("verbatim-"))
                .toList();
    }
}
