package io.verbatim;

import io.verbatim.VerbsException.Reason;
import io.verbatim.internal.CmEvents;
import io.verbatim.spi.ListenerDriver;
import io.verbatim.spi.ListenerEvents;
import io.verbatim.spi.RequestDriver;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Takes connection requests at one address, from {@link Device#listen}. Its connections outlive it.
 *
 * <p>Its device owns it. Thread-safe. Listening throws {@code ADDRESS_IN_USE} if the address is taken; {@link #accept}
 * throws {@code TIMED_OUT} if nobody comes.
 */
public final class Listener implements AutoCloseable {
    final Mailbox<ConnectionRequest> requests;
    final Lifetime lifetime;
    private final Device device;
    private final ListenerDriver driver;
    private final InetSocketAddress address;
    /** Requests that were waiting when the listener failed; a callback may not answer them. */
    private volatile List<ConnectionRequest> stranded = List.of();

    Listener(Device device, InetSocketAddress wanted, int backlog) {
        this.device = device;
        requests = new Mailbox<>(backlog);
        driver = device.driver.listen(wanted, backlog, new Events());
        address = driver.address();
        lifetime = device.lifetime.dependent(this, Lifetime.Stage.LISTENER, this::release);
    }

    public Device device() {
        return device;
    }

    /** With the port that was chosen. */
    public InetSocketAddress address() {
        return address;
    }

    /**
     * Takes the oldest request, which the caller must then accept or reject. Throws if the listener is closed, also
     * while waiting.
     *
     * @return empty if none came in time
     */
    public Optional<ConnectionRequest> awaitRequest(Duration timeout) throws InterruptedException {
        return requests.await(timeout).map(ConnectionRequest::handedOut);
    }

    /** Waits for a request and accepts it, with the default options. */
    public Connection accept(ProtectionDomain domain, QueuePairSpec spec) throws InterruptedException {
        return accept(domain, spec, ConnectionOptions.defaults());
    }

    /** Waits for a request and accepts it. The options' timeout holds for each of the two steps. */
    public Connection accept(ProtectionDomain domain, QueuePairSpec spec, ConnectionOptions options)
            throws InterruptedException {
        try (ConnectionRequest request = awaitRequest(options.timeout())
                .orElseThrow(() -> new VerbsException(Reason.TIMED_OUT,
                        "No peer connected to " + CmEvents.describe(address) + " within "
                                + options.timeout().toMillis() + " ms."))) {
            return request.accept(domain, spec, options);
        }
    }

    /** Stops listening, and rejects the requests that have not been taken. */
    @Override
    public void close() {
        lifetime.close();
    }

    @Override
    public String toString() {
        return "the listener at " + CmEvents.describe(address);
    }

    private void release() {
        List<ConnectionRequest> waiting = requests.end(Failures.closed(this));
        try {
            Stream.concat(stranded.stream(), waiting.stream())
                    .forEach(request -> request.rejectUnlessAnswered("The listener was closed."));
        } finally {
            driver.close();
        }
    }

    private final class Events implements ListenerEvents {
        @Override
        public boolean requested(RequestDriver request) {
            return requests.offer(new ConnectionRequest(device, request));
        }

        @Override
        public void failed(VerbsException cause) {
            if (requests.endCause() == null) {
                stranded = requests.end(cause);
            }
        }
    }
}
