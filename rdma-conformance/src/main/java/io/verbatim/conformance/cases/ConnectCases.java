package io.verbatim.conformance.cases;

import static io.verbatim.CompletionStatus.SUCCESS;
import static io.verbatim.CompletionStatus.WR_FLUSH_ERR;
import static io.verbatim.QueuePairState.RTS;
import static io.verbatim.VerbsException.Reason.ADDRESS_IN_USE;
import static io.verbatim.VerbsException.Reason.DISCONNECTED;
import static io.verbatim.VerbsException.Reason.INVALID_ARGUMENT;
import static io.verbatim.VerbsException.Reason.INVALID_STATE;
import static io.verbatim.VerbsException.Reason.REJECTED;
import static io.verbatim.VerbsException.Reason.TIMED_OUT;
import static io.verbatim.VerbsException.Reason.UNREACHABLE;
import static io.verbatim.conformance.Expect.assertRefused;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.verbatim.ConnectedPair;
import io.verbatim.Connection;
import io.verbatim.Limit;
import io.verbatim.Listener;
import io.verbatim.ReceiveRequest;
import io.verbatim.RemoteMemory;
import io.verbatim.SendRequest;
import io.verbatim.VerbsException;
import io.verbatim.conformance.Bench;
import io.verbatim.conformance.Case;
import io.verbatim.conformance.End;
import io.verbatim.conformance.Need;
import io.verbatim.conformance.Needs;
import io.verbatim.conformance.Site;
import io.verbatim.conformance.Task;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Listening, connecting, accepting and rejecting. */
@Needs(Need.CONNECTION_MANAGEMENT)
final class ConnectCases {
    private ConnectCases() {
    }

    @Case("24.1")
    static void bothEndsAreEstablishedAndReady(Bench bench) {
        End near = bench.establish();
        for (End end : List.of(near, near.peer())) {
            assertEquals(Connection.State.ESTABLISHED, end.connection().state());
            assertEquals(Optional.empty(), end.connection().endCause());
            assertEquals(RTS, end.queuePair().state());
            end.assertCarriesTraffic();
        }
    }

    @Case("24.1")
    static void eachEndServesWritesAndReads(Bench bench) {
        End near = bench.establish();
        for (End end : List.of(near, near.peer())) {
            end.site().put(0, bench.randomBytes(5000));
            end.complete(end.write(0, 5000, 8192));
            end.complete(end.read(16_384, 5000, 24_000));
            end.peer().assertGot(8192, 0, 5000);
            end.assertGot(16_384, 24_000, 5000);
        }
    }

    @Case("24.1")
    @Needs(Need.ATOMICS)
    static void eachEndServesAtomics(Bench bench) {
        End near = bench.establish();
        for (End end : List.of(near, near.peer())) {
            end.complete(end.aim(Steps.add(0), 0, 64));
            assertEquals(end.peer().site().word(64), end.region().atomicResult(0));
        }
    }

    @Case("24.1")
    static void theBlockingCallsConnect(Bench bench) throws Exception {
        Listener listener = bench.listen(bench.peerDevice());
        Site far = bench.far();
        Task<Connection> server = bench.spawn(() -> listener.accept(far.domain(), far.spec(), bench.options()));
        Connection active = bench.near().domain().connect(listener.address(), bench.near().spec(), bench.patience());
        bench.pair(bench.near(), active, far, server.join()).assertCarriesTraffic();
    }

    @Case("24.1")
    static void theEndsAgreeOnTheirAddresses(Bench bench) throws InterruptedException {
        Call call = Call.place(bench);
        End near = call.accept();
        assertSame(bench.peerDevice(), call.request().device());
        assertEquals(call.listener().address(), near.connection().peer());
        assertEquals(call.listener().address(), near.peer().connection().localAddress());
        assertEquals(near.connection().localAddress(), call.request().peer());
    }

    @Case("24.1")
    static void receivesPostedBeforeConnectingAndAcceptingAreUsed(Bench bench) throws InterruptedException {
        Listener listener = bench.listen(bench.peerDevice());
        Connection active = Call.prepare(bench, listener.address(), bench.options());
        active.queuePair().postReceive(new ReceiveRequest().receive(bench.near().region(), 100, 8).id(1));
        Call call = Call.place(bench, listener, active);
        Connection passive = call.prepareAnswer(bench.options());
        passive.queuePair().postReceive(new ReceiveRequest().receive(bench.far().region(), 100, 8).id(1));
        End near = call.accept(passive);
        for (End end : List.of(near, near.peer())) {
            end.complete(end.send(0, 8));
            end.peer().received(1);
            end.peer().assertGot(100, 0, 8);
        }
    }

    @Case("24.1")
    static void nothingIsSentBeforeTheConnectionIsEstablished(Bench bench) throws InterruptedException {
        Call call = Call.place(bench);
        assertEquals(Connection.State.CONNECTING, call.active().state());
        assertRefused(INVALID_STATE, () -> call.active().queuePair().postSend(new SendRequest().send()));
        assertRefused(INVALID_STATE, call.active()::start);
        call.accept().assertCarriesTraffic();
    }

    @Case("24.1")
    static void requestsMayBeAnsweredInAnyOrder(Bench bench) throws InterruptedException {
        Call first = Call.place(bench);
        Call second = Call.place(bench, first.listener(), bench.options());
        End later = second.accept();
        first.accept().assertCarriesTraffic();
        later.assertCarriesTraffic();
    }

    @Case("24.1")
    static void theEndsMayAskForDifferentReadDepths(Bench bench) throws InterruptedException {
        End near = Call.place(bench).accept(bench.options().withReadDepth(1));
        near.post(IntStream.range(0, 8).mapToObj(i -> near.read(2000 * i, 2000, 2000 * i).id(i).signaled())
                .toArray(SendRequest[]::new));
        IntStream.range(0, 8).forEach(near::sent);
        near.assertGot(0, 0, 16_000);
    }

    @Case("24.1")
    static void aConnectedPairIsOneCall(Bench bench) throws InterruptedException {
        try (ConnectedPair pair = ConnectedPair.open(bench.device())) {
            pair.server().memory().segment().set(JAVA_LONG, 0, 42);
            pair.client().queuePair().postSend(
                    new SendRequest().read(pair.client().memory(), 0, 8, pair.server().memory().remote(), 0).id(1)
                            .signaled());
            bench.next(pair.client().completions()).assertIs(1, SUCCESS);
            assertEquals(42, pair.client().memory().segment().get(JAVA_LONG, 0));
        }
    }

    @Case("24.2")
    static void theCallersLongestDataArrives(Bench bench) throws InterruptedException {
        byte[] data = bench.randomBytes(bench.limit(Limit.CONNECT_DATA_BYTES));
        Call call = Call.place(bench, bench.listen(bench.peerDevice()), bench.options().withPrivateData(data));
        assertPadded(data, call.request().privateData());
        assertPadded(data, call.accept().peer().connection().privateData());
    }

    @Case("24.2")
    static void theAcceptorsLongestDataArrives(Bench bench) throws InterruptedException {
        byte[] data = bench.randomBytes(bench.limit(Limit.ACCEPT_DATA_BYTES));
        assertPadded(data, Call.place(bench).accept(bench.options().withPrivateData(data)).connection().privateData());
    }

    @Case("24.2")
    static void noDataArrivesAsNothingButZeros(Bench bench) {
        End near = bench.establish();
        assertPadded(new byte[0], near.connection().privateData());
        assertPadded(new byte[0], near.peer().connection().privateData());
    }

    @Case("24.2")
    static void dataCanCarryRemoteMemory(Bench bench) throws InterruptedException {
        End near = Call.place(bench).accept(bench.options().withPrivateData(bench.far().region().remote().encode()));
        near.complete(near.read(0, 64, 0).remote(RemoteMemory.decode(near.connection().privateData()), 128));
        near.assertGot(0, 128, 64);
    }

    @Case("24.2")
    static void dataOverTheLimitIsRefusedAndTheRequestStaysOpen(Bench bench) throws InterruptedException {
        Call call = Call.place(bench);
        byte[] tooLong = new byte[(int) bench.device().capabilities().limit(Limit.CONNECT_DATA_BYTES) + 1];
        assertRefused(INVALID_ARGUMENT,
                () -> Call.prepare(bench, call.listener().address(), bench.options().withPrivateData(tooLong)));
        byte[] answer = new byte[(int) bench.peerDevice().capabilities().limit(Limit.ACCEPT_DATA_BYTES) + 1];
        assertRefused(INVALID_ARGUMENT, () -> call.prepareAnswer(bench.options().withPrivateData(answer)));
        call.accept().assertCarriesTraffic();
    }

    @Case("24.3")
    static void aRejectionGivesItsReason(Bench bench) throws InterruptedException {
        Call call = Call.place(bench);
        call.request().reject("no room");
        byte[] data = assertRefused(REJECTED, call.active()::establish, "no room").rejection().orElseThrow();
        assertEquals("no room", new String(data, StandardCharsets.UTF_8).replace("\0", ""));
    }

    @Case("24.3")
    static void aLongReasonIsCut(Bench bench) throws InterruptedException {
        Call call = Call.place(bench);
        call.request().reject("because ".repeat(200));
        assertRefused(REJECTED, call.active()::establish, "because");
    }

    @Case("24.3")
    static void aRejectionFlushesTheCallersReceives(Bench bench) throws InterruptedException {
        Call call = Call.place(bench);
        call.active().queuePair().postReceive(new ReceiveRequest().id(1));
        call.request().reject("no");
        Call.assertEnds(bench, call.active(), REJECTED);
        bench.next(call.active().queuePair().spec().receiveCompletions()).assertIs(1, WR_FLUSH_ERR);
    }

    @Case("24.3")
    static void closingARequestRejectsIt(Bench bench) throws InterruptedException {
        Call call = Call.place(bench);
        call.request().close();
        Call.assertEnds(bench, call.active(), REJECTED);
        call.active().close();
        Call.place(bench, call.listener(), bench.options()).accept().assertCarriesTraffic();
    }

    @Case("24.3")
    static void closingAPreparedAnswerRejects(Bench bench) throws InterruptedException {
        Call call = Call.place(bench);
        call.prepareAnswer(bench.options()).close();
        Call.assertEnds(bench, call.active(), REJECTED);
    }

    @Case("24.3")
    static void aRequestIsAnsweredOnce(Bench bench) throws InterruptedException {
        Call call = Call.place(bench);
        End near = call.accept();
        assertRefused(INVALID_STATE, () -> call.request().reject("late"));
        assertRefused(INVALID_STATE, () -> call.prepareAnswer(bench.options()));
        call.request().close();
        near.assertCarriesTraffic();
    }

    @Case("24.3")
    static void anAddressWithNoListenerRejects(Bench bench) {
        Listener gone = bench.listen(bench.peerDevice());
        gone.close();
        VerbsException refusal = assertRefused(REJECTED,
                () -> bench.near().domain().connect(gone.address(), bench.near().spec(), bench.patience()));
        assertEquals(Optional.empty(), refusal.rejection(), "The rejection of a listener that does not exist");
    }

    @Case("24.4")
    static void listenersGetDistinctPorts(Bench bench) {
        int first = bench.listen(bench.device()).address().getPort();
        assertNotEquals(0, first);
        assertNotEquals(first, bench.listen(bench.device()).address().getPort());
    }

    @Case("24.4")
    static void aTakenAddressIsRefusedUntilItsListenerCloses(Bench bench) {
        Listener first = bench.listen(bench.device());
        assertRefused(ADDRESS_IN_USE, () -> bench.openDevice().listen(first.address()));
        first.close();
        assertEquals(first.address(), bench.device().listen(first.address()).address());
    }

    @Case("24.4")
    static void eachListenerGetsOnlyItsOwnRequests(Bench bench) throws InterruptedException {
        Listener idle = bench.listen(bench.peerDevice());
        Call.place(bench).accept();
        assertEquals(Optional.empty(), idle.awaitRequest(bench.moment()));
    }

    @Case("24.4")
    static void connectionsAndTakenRequestsOutliveTheListener(Bench bench) throws InterruptedException {
        Call first = Call.place(bench);
        End near = first.accept();
        Call second = Call.place(bench, first.listener(), bench.options());
        first.listener().close();
        second.accept().assertCarriesTraffic();
        near.assertCarriesTraffic();
    }

    @Case("24.4")
    static void closingAListenerTurnsAwayThoseWhoWait(Bench bench) throws InterruptedException {
        Listener listener = bench.listen(bench.peerDevice());
        Connection active = Call.prepare(bench, listener.address(), bench.options());
        active.start();
        assertEquals(Optional.empty(), active.awaitEnd(bench.moment()));
        listener.close();
        Call.assertEnds(bench, active, REJECTED, DISCONNECTED);
    }

    @Case("24.5")
    static void anUnansweredCallTimesOut(Bench bench) {
        Listener deaf = bench.listen(bench.peerDevice());
        assertRefused(TIMED_OUT,
                () -> bench.near().domain().connect(deaf.address(), bench.near().spec(), Duration.ofMillis(20)));
    }

    @Case("24.5")
    static void acceptTimesOutWhenNobodyCalls(Bench bench) {
        Listener listener = bench.listen(bench.device());
        assertRefused(TIMED_OUT,
                () -> listener.accept(bench.near().domain(), bench.near().spec(),
                        bench.options().withTimeout(bench.moment())));
    }

    @Case("24.5")
    static void anInterruptEndsAConnect(Bench bench) {
        Listener deaf = bench.listen(bench.peerDevice());
        Site near = bench.near();
        Task<?> caller =
                bench.spawn(() -> near.domain().connect(deaf.address(), near.spec(), bench.forever())).asleep();
        caller.interrupt();
        assertThrows(InterruptedException.class, caller::join);
    }

    @Case("24.5")
    static void acceptingACallerThatHasGoneEnds(Bench bench) throws InterruptedException {
        Call call = Call.place(bench);
        call.active().close();
        Connection passive = call.prepareAnswer(bench.options().withTimeout(bench.patience().dividedBy(10)));
        passive.start();
        assertTrue(passive.awaitEnd(bench.patience()).isPresent(), "The connection did not end");
    }

    @Case("24.5")
    static void anAddressThatCannotWorkIsRefusedAtOnce(Bench bench) {
        assertRefused(UNREACHABLE,
                () -> Call.prepare(bench, InetSocketAddress.createUnresolved("nowhere.invalid", 1), bench.options()),
                "nowhere.invalid");
        assertRefused(INVALID_ARGUMENT,
                () -> Call.prepare(bench, new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), bench.options()),
                "port");
    }

    private static void assertPadded(byte[] sent, byte[] received) {
        assertArrayEquals(Arrays.copyOf(sent, Math.max(sent.length, received.length)), received);
    }
}
