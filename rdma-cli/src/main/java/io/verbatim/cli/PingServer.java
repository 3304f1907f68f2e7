package io.verbatim.cli;

import io.verbatim.Access;
import io.verbatim.MemoryRegion;
import io.verbatim.RemoteMemory;
import io.verbatim.SendRequest;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;

/** The listening side of rping's protocol. */
final class PingServer {
    private static final RemoteMemory GO_AHEAD = RemoteMemory.of(0, 0, 0);

    private final PingLink link;
    private final MemoryRegion text;

    PingServer(PingLink link, int maxBytes) {
        this.link = link;
        // On iWARP the answer to a read is a write by the peer, which some devices check as one.
        text = link.domain().allocate(maxBytes, Access.LOCAL_WRITE, Access.REMOTE_WRITE);
    }

    /** Echoes until the client disconnects, and returns how many pings that was. */
    long serve() throws InterruptedException {
        long served = 0;
        try {
            while (true) {
                RemoteMemory source = link.receive();
                if (source.size() > text.size()) {
                    throw new CommandFailure("The client's ping has " + source.size() + " bytes, but this server takes "
                            + text.size() + ". Raise --size.");
                }
                link.complete(new SendRequest().read(text, 0, source.size(), source, 0));
                link.send(GO_AHEAD);
                link.complete(new SendRequest().write(text, 0, source.size(), link.receive(), 0));
                // Counted first: a client that has its last go-ahead may disconnect before the send completes here.
                served++;
                link.send(GO_AHEAD);
            }
        } catch (VerbsException end) {
            if (end.reason() != Reason.DISCONNECTED) {
                throw end;
            }
            return served;
        }
    }
}
