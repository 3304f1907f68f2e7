package io.verbatim.softnic.link.local;

import io.verbatim.QueuePairType;
import io.verbatim.softnic.adapter.Counter;
import io.verbatim.softnic.adapter.SoftQueuePair;
import io.verbatim.softnic.adapter.Verdict;
import io.verbatim.softnic.fault.Injector;
import io.verbatim.softnic.link.local.ControlSocket.Kind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The accepting end of a session: another device's requests come in, and each gets at most one answer. */
final class Visitor extends Session {
    /** Within a long run, so that the sender can refill the ring meanwhile. */
    private static final int FRAMES_PER_RELEASE = 32;

    private final Injector injector;
    private final Frame request = new Frame(incoming);
    private final Frame answer = new Frame(outgoing);
    /** Of the current turn: how much has been served, and whether a requester waits to hear of it. */
    private int served;
    private boolean awaited;

    Visitor(Exchange exchange) {
        super(exchange);
        injector = exchange.link.adapter.injector();
    }

    @Override
    void greeted(Greeting greeting) throws IOException {
        Path file = exchange.registry.rings(greeting.device().lid(), greeting.serial());
        RingFile rings = RingFile.open(file);
        attach(rings, rings.requests(), rings.answers());
        gates.attach(rings.respondersGates(), rings.requestersGates());
        Registry.delete(file);
        greet(); // Only now, since the peer removes the file when it is greeted.
    }

    @Override
    void gateOpened(ByteBuffer body) {
        throw new PeerFault("it opened a gate from the wrong side");
    }

    @Override
    void close() {
        if (!isGreeted()) {
            greet(); // So that a peer of another version can say what is wrong.
        }
        super.close();
    }

    private void greet() {
        send(Kind.GREETING, new Greeting(exchange.link.identity, 0).encode());
    }

    @Override
    boolean seemsBusy() {
        return incoming.seemsFilled();
    }

    @Override
    boolean advance(int limit, boolean thorough) {
        if (!readNext()) {
            return false;
        }
        served = 0;
        awaited = false;
        boolean more;
        do {
            SoftQueuePair target = exchange.link.adapter.queuePair(request.destination);
            synchronized (target == null ? request : target.responder()) {
                if (request.plain && target != null && target.type() == QueuePairType.RC && !injector.isOn()) {
                    more = servePlainRun(target, limit);
                } else {
                    more = serveRun(target, limit);
                }
                // Under this lock, so that it comes before any disconnection that the requests' effects prompt.
                incoming.release();
            }
        } while (more);
        released(awaited);
        return true;
    }

    /** Serves the frames that have one destination. Returns whether another has been read, and is to be served. */
    private boolean serveRun(@Nullable SoftQueuePair target, int most) {
        int destination = request.destination;
        boolean more;
        do {
            serve(target);
            incoming.consume(request.payloadBytes);
            served += 1 + request.dataBytes() / Frame.LARGEST_PAYLOAD;
            more = served < most && readNext();
        } while (more && request.destination == destination && !request.plain);
        return more;
    }

    /** Like {@link #serveRun}, for the commonest frames. */
    private boolean servePlainRun(SoftQueuePair target, int most) {
        ConnectedChannel channel = (ConnectedChannel) target.channel();
        int destination = request.destination;
        boolean more;
        awaited = true;
        synchronized (target.receiveCompletionsLock()) {
            do {
                Verdict verdict = channel.servePlainly(peer(), request);
                if (verdict == null) {
                    serve(target);
                } else if (verdict != Verdict.ACCEPTED) {
                    answer.payloadBytes = 0;
                    answer.publishAnswer(request, verdict);
                }
                incoming.consume(request.payloadBytes);
                if (++served % FRAMES_PER_RELEASE == 0) {
                    incoming.release();
                }
                more = served < most && readNext();
            } while (more && request.destination == destination && request.plain);
        }
        return more;
    }

    private boolean readNext() {
        int bytes = incoming.peek();
        if (bytes < 0 || !outgoing.askForRoom()) {
            return false;
        }
        request.readRequest(bytes);
        return true;
    }

    private void serve(@Nullable SoftQueuePair target) {
        QueuePairType service = request.service();
        Verdict verdict = Verdict.DROPPED;
        answer.payloadBytes = 0;
        // The later fragments of a message share the fate of its first.
        if (request.offset != 0 || !exchange.link.loses(peer())) {
            if (target == null || target.type() != service) {
                exchange.link.adapter.count(Counter.MESSAGES_DROPPED);
            } else if (service == QueuePairType.UD) {
                ((DatagramChannel) target.channel()).receive(peer(), request);
            } else {
                verdict = ((ConnectedChannel) target.channel()).serve(this, request, answer);
            }
        }
        if (service == QueuePairType.RC) {
            awaited = true;
            if (verdict != (request.quiet ? Verdict.ACCEPTED : Verdict.DROPPED)) {
                answer.publishAnswer(request, verdict);
            }
        }
    }
}
