package io.verbatim.netty;

import io.netty.channel.ConnectTimeoutException;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.SocketException;

/** Turns failures into the exceptions that handlers written for sockets look for. */
final class Failures {
    private Failures() {
    }

    static IOException connecting(InetSocketAddress peer, Exception cause) {
        String message = "Cannot connect to " + peer + ": " + cause.getMessage();
        boolean late = cause instanceof VerbsException verbs && verbs.reason() == Reason.TIMED_OUT;
        return caused(late ? new ConnectTimeoutException(message) : new ConnectException(message), cause);
    }

    static IOException listening(InetSocketAddress address, VerbsException cause) {
        return caused(new BindException("Cannot listen at " + address + ": " + cause.getMessage()), cause);
    }

    static IOException reset(InetSocketAddress peer, VerbsException cause) {
        return caused(new SocketException("Connection reset: it ended before the peer at " + peer
                + " had closed its channel. " + cause.getMessage()), cause);
    }

    static IOException violation(InetSocketAddress peer, ProtocolException what) {
        return new ProtocolException("The peer at " + peer + " broke the protocol: " + what.getMessage() + ".");
    }

    static IOException brokenPipe(InetSocketAddress peer) {
        return new SocketException("Broken pipe: the peer at " + peer + " has closed its channel.");
    }

    private static IOException caused(IOException failure, Exception cause) {
        failure.initCause(cause);
        return failure;
    }
}
