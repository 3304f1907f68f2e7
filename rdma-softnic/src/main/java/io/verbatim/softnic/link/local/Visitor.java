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
    private final Injector injector;
    private final RequestFrame request = new RequestFrame(incoming);
    private final AnswerFrame answer = new AnswerFrame(outgoing);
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
                more = serveRun(target, limit);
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
            if (request.bundled == 0) {
                answer(carryOut(target), 0);
                served += 1 + request.dataBytes() / Frame.LARGEST_PAYLOAD;
            } else {
                serveBundle(target);
                served += request.bundled;
            }
            request.consume();
            if (request.bundled > 1) { // So that the sender can refill the ring meanwhile.
                incoming.release();
            }
            more = served < most && readNext();
        } while (more && request.destination == destination);
        return more;
    }

    private void serveBundle(@Nullable SoftQueuePair target) {
        awaited = true;
        int accepted = target != null && !injector.isOn() && target.channel() instanceof ConnectedChannel channel
                ? channel.serveBundle(peer(), request)
                : 0;
        if (accepted < request.bundled) {
            serveOneByOne(target, accepted);
        }
    }

    /** The sends behind one that is not accepted are out of sequence, and get no answers of their own. */
    private void serveOneByOne(@Nullable SoftQueuePair target, int first) {
        for (int i = 0; i < request.bundled; i++) {
            request.readBundled(i);
            Verdict verdict = i < first ? Verdict.ACCEPTED : carryOut(target);
            if (verdict != Verdict.ACCEPTED) {
                answer(verdict, i);
                return;
            }
        }
    }

    private boolean readNext() {
        int bytes = incoming.peek();
        if (bytes < 0 || !outgoing.askForRoom()) {
            return false;
        }
        request.read(bytes);
        return true;
    }

    private Verdict carryOut(@Nullable SoftQueuePair target) {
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
        return verdict;
    }

    private void answer(Verdict verdict, int acceptedInFrame) {
        if (request.service() == QueuePairType.RC) {
            awaited = true;
            if (verdict != (request.quiet ? Verdict.ACCEPTED : Verdict.DROPPED)) {
                answer.publish(request, verdict, acceptedInFrame);
            }
        }
    }
}
