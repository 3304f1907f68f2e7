package io.verbatim.conformance.cases;

import static io.verbatim.QueuePairState.ERROR;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.verbatim.CompletionQueue;
import io.verbatim.ConnectionOptions;
import io.verbatim.Limit;
import io.verbatim.Poller;
import io.verbatim.QueuePair;
import io.verbatim.QueuePairType;
import io.verbatim.ReceiveRequest;
import io.verbatim.SendRequest;
import io.verbatim.conformance.Bench;
import io.verbatim.conformance.Done;
import io.verbatim.conformance.End;
import io.verbatim.conformance.Site;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Short sequences that cases of several topics need. */
final class Steps {
    /** Differs from a real key in bits that every device checks, and names no neighbouring region. */
    private static final int KEY_DAMAGE = 0x0055_5500;
    private static final int FIXED_INLINE_BYTES = 24;

    private Steps() {
    }

    static int wrong(int key) {
        return key ^ KEY_DAMAGE;
    }

    static SendRequest add(long value) {
        return new SendRequest().fetchAndAdd(value);
    }

    static SendRequest swap(long compare, long value) {
        return new SendRequest().compareAndSwap(compare, value);
    }

    /** A send that fails on its own side. */
    static SendRequest sendWithWrongKey(End end) {
        return end.send().buffer(end.region().address(), 8, wrong(end.region().localKey()));
    }

    /** A read that the peer refuses. */
    static SendRequest readWithWrongKey(End end) {
        return end.read(0, 8, 0).remote(end.peer().region().address(), wrong(end.peer().region().remoteKey()));
    }

    /** A write that the peer refuses. */
    static SendRequest writeWithWrongKey(End end) {
        return end.write(0, 8, 0).remote(end.peer().region().address(), wrong(end.peer().region().remoteKey()));
    }

    static QueuePair newPair(Site site) {
        return newPair(site, QueuePairType.RC);
    }

    static QueuePair newPair(Site site, QueuePairType type) {
        return site.domain().createQueuePair(site.spec(type));
    }

    /** Two RC queue pairs in RESET. */
    static End unconnected(Bench bench) {
        return bench.pair(newPair(bench.near()), newPair(bench.far()));
    }

    static void connectByHand(End near) {
        near.queuePair().connectTo(near.peer().queuePair().address());
        near.peer().queuePair().connectTo(near.queuePair().address());
    }

    /** Options under which a send to a silent peer fails within some tens of milliseconds. */
    static ConnectionOptions impatient(Bench bench) {
        return bench.options().withAckTimeout(Duration.ofMillis(4)).withRetryCount(1);
    }

    /** Writes with ids from 0 up, each of its own 8 bytes to the same offset of the peer. */
    static SendRequest[] writes(End end, int count, boolean signaled) {
        return IntStream.range(0, count).mapToObj(i -> end.write(8 * i, 8, 8 * i).id(i))
                .map(request -> signaled ? request.signaled() : request).toArray(SendRequest[]::new);
    }

    /** Receives with ids from 0 up, each into its own 64 bytes. */
    static ReceiveRequest[] receives(Site site, int count) {
        return IntStream.range(0, count).mapToObj(i -> new ReceiveRequest().receive(site.region(), 64L * i, 64).id(i))
                .toArray(ReceiveRequest[]::new);
    }

    static void postReceives(End end, int count) {
        end.queuePair().postReceive(receives(end.site(), count), count);
    }

    /** Leaves exactly these ids, from 0 up, waiting in the end's completion queue: flushed receives need no peer. */
    static CompletionQueue flushedReceives(End end, int count) {
        postReceives(end, count);
        end.moveTo(ERROR);
        return end.completions();
    }

    static List<Long> ids(List<Done> completions) {
        return completions.stream().map(Done::id).toList();
    }

    static List<Long> range(long first, long end) {
        return LongStream.range(first, end).boxed().toList();
    }

    static List<Done> take(Bench bench, CompletionQueue queue, int count) {
        return Stream.generate(() -> bench.next(queue)).limit(count).toList();
    }

    static int mtu(Bench bench) {
        return Math.min(bench.device().defaultPort().activeMtu(), bench.peerDevice().defaultPort().activeMtu());
    }

    static void requireGather(Bench bench, int buffers) {
        bench.require(bench.limit(Limit.SEND_BUFFERS) >= buffers, "sends of " + buffers + " buffers");
    }

    static void requireScatter(Bench bench, int buffers) {
        bench.require(bench.limit(Limit.RECEIVE_BUFFERS) >= buffers, "receives of " + buffers + " buffers");
    }

    /** An inline size that the device has, and that is enough for the cases with a fixed length. */
    static int inlineBytes(Bench bench) {
        bench.require(bench.limit(Limit.INLINE_BYTES) >= FIXED_INLINE_BYTES, FIXED_INLINE_BYTES + " inline bytes");
        return Math.min(64, bench.limit(Limit.INLINE_BYTES));
    }

    static End connectInline(Bench bench) {
        return bench.connect(spec -> spec.withInline(inlineBytes(bench)));
    }

    /** Waits until everything that this end has sent has been dealt with by the peer. */
    static void roundTrip(End end) {
        end.complete(end.read(Site.BYTES, 1, Site.BYTES + 1));
    }

    /** Polls until the condition holds. Some event must come, and wake the poller, within each span of patience. */
    static void pollUntil(Bench bench, Poller poller, BooleanSupplier condition) throws InterruptedException {
        while (!condition.getAsBoolean()) {
            long start = System.nanoTime();
            poller.await(bench.patience());
            assertTrue(System.nanoTime() - start < bench.patience().toNanos(), "Nothing woke the poller");
        }
    }
}
