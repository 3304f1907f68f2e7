package io.verbatim.softnic.link.local;

import io.verbatim.QueuePairType;
import io.verbatim.softnic.adapter.Counter;
import io.verbatim.softnic.adapter.SoftQueuePair;
import io.verbatim.softnic.link.local.ControlSocket.Kind;
import java.io.IOException;
import java.nio.file.Path;

/** The accepting end of a session: another device's requests come in, and each gets at most one answer. */
final class Visitor extends Session {
    private final Frame request = new Frame(incoming);
    private final Frame answer = new Frame(outgoing);

    Visitor(Exchange exchange) {
        super(exchange);
    }

    @Override
    void greeted(Greeting greeting) throws IOException {
        Path file = exchange.registry.rings(greeting.device().lid(), greeting.serial());
        RingFile rings = RingFile.open(file);
        attach(rings, rings.requests(), rings.answers());
        Registry.delete(file);
        greet(); // Only now, since the peer removes the file when it is greeted.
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
    int advance(int limit) {
        int done = 0;
        boolean answered = false;
        for (int bytes; done < limit && (bytes = incoming.peek()) >= 0 && outgoing.askForRoom(); done++) {
            request.readRequest(bytes);
            answered |= serveRequest();
            incoming.consume(bytes);
        }
        if (answered) {
            alertPeer();
        }
        if (done > 0) {
            madeRoom();
        }
        return done;
    }

    /** Returns whether it published an answer. */
    private boolean serveRequest() {
        // The later fragments of a message share the fate of its first.
        if (request.offset == 0 && exchange.link.loses(peer())) {
            return false;
        }
        SoftQueuePair target = exchange.link.adapter.queuePair(request.destination);
        if (target == null || target.type() != request.service) {
            exchange.link.adapter.count(Counter.MESSAGES_DROPPED);
            return false;
        }
        if (request.service == QueuePairType.UD) {
            ((DatagramChannel) target.channel()).receive(peer(), request);
            return false;
        }
        return ((ConnectedChannel) target.channel()).serve(peer(), request, answer);
    }
}
