package io.verbatim.conformance;

import static io.verbatim.CompletionStatus.SUCCESS;
import static io.verbatim.QueuePairState.ERROR;
import static io.verbatim.conformance.Expect.assertAmong;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertSame;

import io.verbatim.AddressHandle;
import io.verbatim.CompletionQueue;
import io.verbatim.CompletionStatus;
import io.verbatim.Connection;
import io.verbatim.MemoryRegion;
import io.verbatim.Operation;
import io.verbatim.QueuePair;
import io.verbatim.QueuePairChange;
import io.verbatim.QueuePairState;
import io.verbatim.QueuePairType;
import io.verbatim.ReceiveRequest;
import io.verbatim.SendRequest;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A queue pair that is ready to send, with its site and its peer. Offsets are into the two sites' memory. Its waits
 * expect the queue pair to have its completion queues to itself. One thread at a time uses it.
 */
public final class End {
    /** The key of datagram ends. */
    public static final int QUEUE_KEY = 0x1234_5678;
    private static final long FIRST_OWN_ID = 1_000_000;

    private final Bench bench;
    private final Site site;
    private final QueuePair queuePair;
    private final @Nullable Connection connection;
    private final Deque<Done> sends = new ArrayDeque<>();
    private final Deque<Done> receives = new ArrayDeque<>();
    private @Nullable End peer;
    private @Nullable AddressHandle toPeer;
    private long nextId = FIRST_OWN_ID;

    End(Bench bench, Site site, QueuePair queuePair, @Nullable Connection connection) {
        this.bench = bench;
        this.site = site;
        this.queuePair = queuePair;
        this.connection = connection;
    }

    End pairedWith(End other) {
        peer = other;
        other.peer = this;
        return this;
    }

    public End peer() {
        return Objects.requireNonNull(peer);
    }

    public Site site() {
        return site;
    }

    public MemoryRegion region() {
        return site.region();
    }

    public QueuePair queuePair() {
        return queuePair;
    }

    /** Only for the ends of {@link Bench#establish}. */
    public Connection connection() {
        return Objects.requireNonNull(connection, "These ends were connected by hand.");
    }

    /** The queue on which its sends complete. */
    public CompletionQueue completions() {
        return queuePair.spec().sendCompletions();
    }

    /** An address handle for the peer's port. */
    public AddressHandle toPeer() {
        if (toPeer == null) {
            toPeer = site.domain().createAddressHandle(site.device().pathTo(peer().queuePair.address()));
        }
        return toPeer;
    }

    /** A send with no buffers; a datagram is addressed to the peer. */
    public SendRequest send() {
        SendRequest request = new SendRequest().send();
        return queuePair.spec().type() == QueuePairType.UD
                ? request.to(toPeer(), peer().queuePair.number(), QUEUE_KEY)
                : request;
    }

    public SendRequest send(int offset, int length) {
        return send().buffer(region(), offset, length);
    }

    public SendRequest write(int offset, int length, int peerOffset) {
        return new SendRequest().write(region(), offset, length, peer().region().remote(), peerOffset);
    }

    public SendRequest read(int offset, int length, int peerOffset) {
        return new SendRequest().read(region(), offset, length, peer().region().remote(), peerOffset);
    }

    /** Gives an atomic its 8-byte result buffer and its target. */
    public SendRequest aim(SendRequest atomic, int resultOffset, int peerOffset) {
        return atomic.result(region(), resultOffset).remote(peer().region().remote(), peerOffset);
    }

    /** Posts one batch. */
    public void post(SendRequest... requests) {
        queuePair.postSend(requests, requests.length);
    }

    public void receive(long id, int offset, int length) {
        queuePair.postReceive(new ReceiveRequest().receive(region(), offset, length).id(id));
    }

    /** Posts the request signalled, and asserts that it is the next to complete, whatever its status. */
    public Done attempt(SendRequest request) {
        long id = nextId++;
        queuePair.postSend(request.id(id).signaled());
        Done done = nextSend();
        return done.assertIs(id, done.status());
    }

    /** Like {@link #attempt}, and asserts success. */
    public Done complete(SendRequest request) {
        Done done = attempt(request);
        return done.assertIs(done.id(), SUCCESS);
    }

    /** Like {@link #attempt}, and asserts a failure of any status. */
    public Done assertFails(SendRequest request) {
        Done done = attempt(request);
        return done.assertFailed(done.id());
    }

    /**
     * Asserts that the peer refuses the request with one of the statuses, and that this end fails. On iWARP, which has
     * no acknowledgements, a send or write may complete first, and the connection then ends.
     */
    public Done assertRefusedByPeer(SendRequest request, CompletionStatus... statuses) {
        Done done = attempt(request);
        if (bench.has(Need.ACKNOWLEDGEMENTS)) {
            assertAmong(Set.of(statuses), done.status());
        } else {
            assertNotEquals(Operation.READ, done.operation(), "A refused read succeeded");
        }
        awaitState(ERROR);
        return done;
    }

    /** Waits until the peer has placed the writes that have completed. Only iWARP needs a read for that. */
    public void settle() {
        if (!bench.has(Need.ACKNOWLEDGEMENTS)) {
            complete(read(Site.BYTES, 1, Site.BYTES + Site.SPARE_BYTES - 1));
        }
    }

    /** Sends a message into a new receive of the peer, both at offset 0, and checks that it arrives. */
    public void assertCarriesTraffic() {
        int length = 48;
        int header = queuePair.spec().type() == QueuePairType.UD ? ReceiveRequest.DATAGRAM_HEADER_BYTES : 0;
        long id = nextId++;
        site.put(0, bench.randomBytes(length));
        peer().receive(id, 0, header + length);
        complete(send(0, length));
        assertEquals(header + length, peer().received(id).length());
        peer().site.allow(0, header);
        peer().assertGot(header, 0, length);
    }

    public Done nextSend() {
        return next(sends, completions());
    }

    public Done nextReceive() {
        return next(receives, queuePair.spec().receiveCompletions());
    }

    /** Asserts that the next completion of the send queue is this one's success. */
    public Done sent(long id) {
        return nextSend().assertIs(id, SUCCESS);
    }

    /** Asserts that the next completion of a receive is this one's success. */
    public Done received(long id) {
        return nextReceive().assertIs(id, SUCCESS);
    }

    /** Asserts that no completion is left, and that none comes in a moment. */
    public void assertQuiet() {
        assertEquals(List.of(), Stream.concat(sends.stream(), receives.stream()).toList(), "Unexpected completions");
        Stream.of(completions(), queuePair.spec().receiveCompletions()).distinct().forEach(bench::assertQuiet);
    }

    public void awaitState(QueuePairState state) {
        bench.eventually("the queue pair is in " + state, () -> queuePair.state() == state);
    }

    public void moveTo(QueuePairState state) {
        queuePair.modify(QueuePairChange.to(state));
    }

    /** Notes that bytes of the peer's memory should have come here. */
    public End expect(int offset, int peerOffset, int length) {
        site.expect(offset, peer().site.bytes(peerOffset, length));
        return this;
    }

    /** Like {@link #expect}, and checks the whole memory. */
    public void assertGot(int offset, int peerOffset, int length) {
        expect(offset, peerOffset, length).site.verify();
    }

    private Done next(Deque<Done> wanted, CompletionQueue queue) {
        while (wanted.isEmpty()) {
            Done done = bench.next(queue);
            assertSame(queuePair, done.queuePair(), "The completion's queue pair");
            (done.isReceive() ? receives : sends).add(done);
        }
        return wanted.remove();
    }
}
