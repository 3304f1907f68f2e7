package io.verbatim.cli;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbatim.Access;
import io.verbatim.AddressHandle;
import io.verbatim.Capabilities;
import io.verbatim.CompletionQueue;
import io.verbatim.ConnectedPair;
import io.verbatim.Device;
import io.verbatim.Limit;
import io.verbatim.MemoryRegion;
import io.verbatim.MemoryWindow;
import io.verbatim.Operation;
import io.verbatim.QueuePair;
import io.verbatim.QueuePairSpec;
import io.verbatim.QueuePairType;
import io.verbatim.ReceiveRequest;
import io.verbatim.RemoteMemory;
import io.verbatim.SendRequest;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** Each operation once, between two endpoints of one device. A step throws if its data is wrong. */
final class Demo implements AutoCloseable {
    /** Runs a step, and says what it saw. */
    interface Action {
        String run() throws InterruptedException;
    }

    record Step(String name, boolean supported, Action action) {
    }

    /** What a completion said, copied out of the reused view. */
    private record Done(int length, int immediate, int invalidatedKey) {
    }

    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final int BYTES = 4096;
    private static final int INLINE_BYTES = 16;
    private static final int IMMEDIATE = 0x01020304;
    private static final int QUEUE_KEY = 0x1234;
    private static final long OLD = 0x1122_3344_5566_7788L;

    private final Capabilities capabilities;
    private final ConnectedPair pair;
    private final MemoryRegion here;
    private final MemoryRegion there;
    private final SendRequest request = new SendRequest();
    private final SplittableRandom random = new SplittableRandom(1);

    Demo(Device device) throws InterruptedException {
        capabilities = device.capabilities();
        pair = ConnectedPair.open(device, spec -> spec
                .withInline((int) Math.min(INLINE_BYTES, capabilities.limit(Limit.INLINE_BYTES)))
                .withOperations(capabilities.operations(QueuePairType.RC).toArray(Operation[]::new)));
        here = pair.client().memory();
        there = pair.server().memory();
    }

    List<Step> steps() {
        boolean windows = capabilities.supports(Operation.BIND_WINDOW);
        return List.of(
                step("send", Operation.SEND, () -> message(request.send(here, 0, BYTES), BYTES, 0)),
                step("send with immediate", Operation.SEND_WITH_IMMEDIATE,
                        () -> message(request.send(here, 0, BYTES).immediate(IMMEDIATE), BYTES, IMMEDIATE)),
                new Step("inline send", capabilities.limit(Limit.INLINE_BYTES) >= INLINE_BYTES,
                        () -> message(request.send(here, 0, INLINE_BYTES).inline(), INLINE_BYTES, 0)),
                step("write", Operation.WRITE, () -> write(there, there.remote())),
                step("write with immediate", Operation.WRITE_WITH_IMMEDIATE,
                        () -> message(request.write(here, 0, BYTES, there.remote(), 0).immediate(IMMEDIATE), BYTES,
                                IMMEDIATE)),
                step("read", Operation.READ, this::read),
                step("compare and swap", Operation.COMPARE_AND_SWAP, () -> atomic(request.compareAndSwap(OLD, 42), 42)),
                step("fetch and add", Operation.FETCH_AND_ADD, () -> atomic(request.fetchAndAdd(0x11), OLD + 0x11)),
                step("masked compare and swap", Operation.MASKED_COMPARE_AND_SWAP,
                        () -> atomic(request.maskedCompareAndSwap(0x88, 0xff, -1, 0xff00), 0x1122_3344_5566_ff88L)),
                step("masked fetch and add", Operation.MASKED_FETCH_AND_ADD,
                        () -> atomic(request.maskedFetchAndAdd(0x80, 0x80), 0x1122_3344_5566_7708L)),
                new Step("window, local invalidate", windows && capabilities.supports(Operation.LOCAL_INVALIDATE),
                        () -> window(false)),
                new Step("window, send with invalidate",
                        windows && capabilities.supports(Operation.SEND_WITH_INVALIDATE),
                        () -> window(true)),
                new Step("datagram", capabilities.supports(QueuePairType.UD), this::datagram));
    }

    @Override
    public void close() {
        pair.close();
    }

    private Step step(String name, Operation operation, Action action) {
        return new Step(name, capabilities.supports(operation), action);
    }

    private String message(SendRequest send, int bytes, int immediate) throws InterruptedException {
        scramble(here);
        pair.server().queuePair().postReceive(new ReceiveRequest().receive(there, 0, BYTES));
        complete(pair.client().queuePair(), send);
        Done received = next(pair.server().completions());
        expect("The received length", received.length(), bytes);
        expect("The immediate", received.immediate(), immediate);
        return compare(there, 0, bytes) + (immediate == 0 ? "" : ", immediate 0x%08x".formatted(immediate));
    }

    private String write(MemoryRegion target, RemoteMemory remote) throws InterruptedException {
        scramble(here);
        pair.client().queuePair().postSend(request.write(here, 0, BYTES, remote, 0));
        // A write may complete before it has landed, as on iWARP; the read behind it cannot.
        complete(pair.client().queuePair(), request.read(here, BYTES, 1, there.remote(), 0));
        return compare(target, 0, BYTES);
    }

    private String read() throws InterruptedException {
        scramble(there);
        complete(pair.client().queuePair(), request.read(here, 0, BYTES, there.remote(), 0));
        return compare(there, 0, BYTES);
    }

    private String atomic(SendRequest atomic, long wanted) throws InterruptedException {
        there.segment().set(JAVA_LONG, 0, OLD);
        scramble(here);
        complete(pair.client().queuePair(), atomic.remote(there.remote(), 0).result(here, 0));
        expect("The old value", here.atomicResult(0), OLD);
        expect("The new value", there.segment().get(JAVA_LONG, 0), wanted);
        return "0x%016x became 0x%016x".formatted(OLD, wanted);
    }

    private String window(boolean revokedByPeer) throws InterruptedException {
        QueuePair owner = pair.server().queuePair();
        try (MemoryRegion region = owner.domain().allocate(BYTES, Access.LOCAL_WRITE, Access.WINDOW_BIND);
                MemoryWindow window = owner.domain().allocateWindow()) {
            complete(owner, request.bind(window, region, 0, BYTES, Access.REMOTE_WRITE));
            String written = write(region, window.remote());
            if (revokedByPeer) {
                owner.postReceive(new ReceiveRequest());
                complete(pair.client().queuePair(), request.send().invalidate(window.remoteKey()));
                expect("The invalidated key", next(pair.server().completions()).invalidatedKey(), window.remoteKey());
            } else {
                complete(owner, request.localInvalidate(window.remoteKey()));
            }
            // Only a window that is no longer bound can be bound again.
            complete(owner, request.bind(window, region, 0, BYTES, Access.REMOTE_READ));
            return written + ", then the key was revoked";
        }
    }

    private String datagram() throws InterruptedException {
        int bytes = 256;
        Device device = pair.device();
        try (QueuePair sender = datagramQueuePair(pair.client());
                QueuePair receiver = datagramQueuePair(pair.server());
                AddressHandle port = sender.domain().createAddressHandle(device.pathTo(receiver.address()))) {
            scramble(here);
            receiver.postReceive(new ReceiveRequest().receive(there, 0, BYTES));
            complete(sender, request.send(here, 0, bytes).to(port, receiver.number(), QUEUE_KEY));
            expect("The received length", next(pair.server().completions()).length(),
                    ReceiveRequest.DATAGRAM_HEADER_BYTES + bytes);
            return compare(there, ReceiveRequest.DATAGRAM_HEADER_BYTES, bytes);
        }
    }

    private static QueuePair datagramQueuePair(ConnectedPair.End end) {
        QueuePair queuePair = end.domain().createQueuePair(QueuePairSpec.of(QueuePairType.UD, end.completions()));
        queuePair.activate(QUEUE_KEY);
        return queuePair;
    }

    private static void complete(QueuePair queuePair, SendRequest send) throws InterruptedException {
        queuePair.postSend(send.signaled());
        next(queuePair.spec().sendCompletions());
    }

    private static Done next(CompletionQueue completions) throws InterruptedException {
        List<Done> found = new ArrayList<>();
        completions.await(completion -> {
            completion.requireSuccess();
            found.add(new Done(completion.length(), completion.immediate(), completion.invalidatedKey()));
        }, 1, PATIENCE);
        if (found.isEmpty()) {
            throw new CommandFailure("No completion came within " + PATIENCE.toSeconds() + " seconds.");
        }
        return found.getFirst();
    }

    private void scramble(MemoryRegion region) {
        byte[] bytes = new byte[BYTES];
        random.nextBytes(bytes);
        MemorySegment.copy(bytes, 0, region.segment(), JAVA_BYTE, 0, BYTES);
    }

    private String compare(MemoryRegion far, long offset, int bytes) {
        long first = MemorySegment.mismatch(here.segment(), 0, bytes, far.segment(), offset, offset + bytes);
        if (first >= 0) {
            throw new CommandFailure("The two sides differ from byte " + first + " of " + bytes + ".");
        }
        return bytes + " bytes";
    }

    private static void expect(String what, long found, long wanted) {
        if (found != wanted) {
            throw new CommandFailure("%s is 0x%x, but should be 0x%x.".formatted(what, found, wanted));
        }
    }
}
