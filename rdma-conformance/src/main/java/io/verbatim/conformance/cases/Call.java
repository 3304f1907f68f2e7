package io.verbatim.conformance.cases;

import static org.junit.jupiter.api.Assertions.assertTrue;

import io.verbatim.Connection;
import io.verbatim.ConnectionOptions;
import io.verbatim.ConnectionRequest;
import io.verbatim.Listener;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.conformance.Bench;
import io.verbatim.conformance.End;
import java.net.InetSocketAddress;
import java.util.List;

/** A connection from the near site that the far site's listener has been asked for, and has not yet answered. */
record Call(Bench bench, Listener listener, Connection active, ConnectionRequest request) {
    static Call place(Bench bench) throws InterruptedException {
        return place(bench, bench.listen(bench.peerDevice()), bench.options());
    }

    static Call place(Bench bench, Listener listener, ConnectionOptions options) throws InterruptedException {
        return place(bench, listener, prepare(bench, listener.address(), options));
    }

    static Call place(Bench bench, Listener listener, Connection active) throws InterruptedException {
        active.start();
        return new Call(bench, listener, active, listener.awaitRequest(bench.patience())
                .orElseThrow(() -> new AssertionError("No request came; the caller's end: " + active.endCause())));
    }

    static Connection prepare(Bench bench, InetSocketAddress to, ConnectionOptions options) {
        return bench.near().domain().prepare(to, bench.near().spec(), options);
    }

    /** Waits for the end of a connection, and asserts its reason. */
    static VerbsException assertEnds(Bench bench, Connection connection, Reason... reasons)
            throws InterruptedException {
        VerbsException cause = connection.awaitEnd(bench.patience())
                .orElseThrow(() -> new AssertionError("The connection did not end"));
        assertTrue(List.of(reasons).contains(cause.reason()),
                () -> "It ended as " + cause.reason() + ": " + cause.getMessage());
        return cause;
    }

    End accept() throws InterruptedException {
        return accept(bench.options());
    }

    End accept(ConnectionOptions options) throws InterruptedException {
        return accept(prepareAnswer(options));
    }

    Connection prepareAnswer(ConnectionOptions options) {
        return request.prepare(bench.far().domain(), bench.far().spec(), options);
    }

    End accept(Connection passive) throws InterruptedException {
        passive.establish();
        active.establish();
        return bench.pair(bench.near(), active, bench.far(), passive);
    }
}
