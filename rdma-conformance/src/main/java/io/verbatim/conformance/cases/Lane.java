package io.verbatim.conformance.cases;

import static io.verbatim.Access.LOCAL_WRITE;
import static io.verbatim.Access.REMOTE_ATOMIC;
import static io.verbatim.Access.REMOTE_READ;
import static io.verbatim.Access.REMOTE_WRITE;
import static io.verbatim.CompletionStatus.SUCCESS;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.verbatim.Limit;
import io.verbatim.MemoryRegion;
import io.verbatim.Operation;
import io.verbatim.QueuePairSpec;
import io.verbatim.QueuePairType;
import io.verbatim.ReceiveRequest;
import io.verbatim.RemoteMemory;
import io.verbatim.SendRequest;
import io.verbatim.SharedReceiveQueue;
import io.verbatim.conformance.Bench;
import io.verbatim.conformance.Done;
import io.verbatim.conformance.End;
import io.verbatim.conformance.Site;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One connection of a random walk, with the reference model of what it owes: the completions of both ends in order, and
 * through the sites' images, the bytes. Each request under way has a slot of memory to itself on both sites, so its effect
 * is known when it is posted.
 */
final class Lane {
    static final int SLOTS = 6;
    static final int SLOT_BYTES = 1360;
    static final int BYTES = SLOTS * SLOT_BYTES;

    /** A completion to come. A negative length is not checked. */
    private record Owed(long id, Operation operation, int length, int immediate) {
    }

    final End from;
    private final End to;
    private final Bench bench;
    private final SplittableRandom random;
    private final int base;
    private final int header;
    private final @Nullable SharedReceiveQueue shared;
    private final List<Operation> operations;
    private final Deque<Owed> sends = new ArrayDeque<>();
    private final Deque<Owed> receives = new ArrayDeque<>();
    private final List<Runnable> whenSettled = new ArrayList<>();
    private int usedSlots;
    private long nextId;

    /** A lane for the {@link #BYTES} bytes at {@code base} of both sites. */
    Lane(Bench bench, End from, int base) {
        this.bench = bench;
        this.from = from;
        this.base = base;
        to = from.peer();
        random = bench.random();
        header = from.queuePair().spec().type() == QueuePairType.UD ? ReceiveRequest.DATAGRAM_HEADER_BYTES : 0;
        shared = to.queuePair().spec().sharedReceives().orElse(null);
        Set<Operation> served = to.site().device().capabilities().operations(to.queuePair().spec().type());
        operations =
                from.queuePair().operations().stream().filter(served::contains).filter(operation -> switch (operation) {
                    case SEND_WITH_INVALIDATE, LOCAL_INVALIDATE, BIND_WINDOW, VENDOR -> false;
                    default -> true;
                }).sorted().toList();
    }

    /** Posts a random batch, leaving room for the request that settles it. */
    void postSome() {
        int room = Math.min(SLOTS, from.queuePair().spec().sendDepth() - 1) - usedSlots;
        if (room == 0) {
            settle();
            return;
        }
        from.post(Stream.generate(this::nextRequest).limit(random.nextInt(1, room + 1)).toArray(SendRequest[]::new));
    }

    /** Takes some of the completions that are owed. */
    void pollSome() {
        for (int n = random.nextInt(sends.size() + 1); n > 0; n--) {
            check(sends.remove(), from.nextSend());
        }
        for (int n = random.nextInt(receives.size() + 1); n > 0; n--) {
            check(receives.remove(), to.nextReceive());
        }
    }

    /** Waits until nothing is under way. A send shows that on every transport. */
    void settle() {
        long id = nextId++;
        expectReceive(new ReceiveRequest().receive(to.region(), Site.BYTES, header), Operation.SEND, header, 0);
        sends.add(new Owed(id, Operation.SEND, -1, 0));
        from.post(from.send().id(id).signaled());
        while (!sends.isEmpty() || !receives.isEmpty()) {
            pollSome();
        }
        whenSettled.forEach(Runnable::run);
        whenSettled.clear();
        usedSlots = 0;
        assertEquals(from.queuePair().spec().sendDepth(), from.queuePair().freeSendSlots());
    }

    private SendRequest nextRequest() {
        int slot = base + SLOT_BYTES * usedSlots++;
        Operation operation = operations.get(random.nextInt(operations.size()));
        from.site().put(slot, bench.randomBytes(SLOT_BYTES));
        to.site().put(slot, bench.randomBytes(SLOT_BYTES));
        SendRequest request = operation.isAtomic() ? atomic(operation, slot) : transfer(operation, slot);
        long id = nextId++;
        boolean signaled = random.nextBoolean();
        if (signaled) {
            sends.add(new Owed(id, operation, operation.isAtomic() ? Long.BYTES : -1, 0));
            request.signaled();
        }
        return (header == 0 && operations.contains(Operation.READ) && random.nextInt(8) == 0
                ? request.fenced()
                : request).id(id);
    }

    private SendRequest transfer(Operation operation, int slot) {
        QueuePairSpec spec = from.queuePair().spec();
        boolean read = operation == Operation.READ;
        int most = Math.min(SLOT_BYTES - header, header == 0 ? SLOT_BYTES : Steps.mtu(bench));
        int length = random.nextInt(read ? 1 : 0, random.nextBoolean() ? 100 : most + 1);
        SendRequest request =
                read ? new SendRequest().read() : operation.isWrite() ? new SendRequest().write() : from.send();
        int buffers = read ? Math.min(spec.sendBuffers(), bench.limit(Limit.READ_BUFFERS)) : spec.sendBuffers();
        cut(length, buffers, (offset, bytes) -> request.buffer(from.region(), (long) slot + offset, bytes));
        if (read) {
            from.expect(slot, slot, length);
        } else {
            to.expect(slot + header, slot, length);
        }
        if (!operation.isSend()) {
            request.remote(targetAt(slot), 0);
        }
        int immediate = operation.hasImmediate() ? random.nextInt() : 0;
        if (operation.isSend() || operation.hasImmediate()) {
            ReceiveRequest receive = new ReceiveRequest();
            cut(operation.isSend() ? SLOT_BYTES : 0, shared == null ? to.queuePair().spec().receiveBuffers() : 1,
                    (offset, bytes) -> receive.buffer(to.region(), (long) slot + offset, bytes));
            expectReceive(receive, operation, header + length, immediate);
            whenSettled.add(() -> to.site().allow(slot, header));
        }
        if (operation.hasImmediate()) {
            request.immediate(immediate);
        }
        return !read && length <= spec.inlineBytes() && random.nextBoolean() ? request.inline() : request;
    }

    private SendRequest atomic(Operation operation, int slot) {
        long old = to.site().word(slot);
        long operand = random.nextLong();
        boolean matches = random.nextBoolean();
        MaskedVectors.Add add = MaskedVectors.randomAdd(old, random);
        MaskedVectors.Swap swap = MaskedVectors.randomSwap(old, random);
        to.site().expectWord(slot, switch (operation) {
            case FETCH_AND_ADD -> old + operand;
            case COMPARE_AND_SWAP -> matches ? operand : old;
            case MASKED_FETCH_AND_ADD -> add.result();
            default -> swap.result();
        });
        whenSettled.add(() -> {
            assertEquals(old, from.region().atomicResult(slot), () -> "The old value of " + operation);
            from.site().allow(slot, Long.BYTES);
        });
        SendRequest request = switch (operation) {
            case FETCH_AND_ADD -> Steps.add(operand);
            case COMPARE_AND_SWAP -> Steps.swap(matches ? old : ~old, operand);
            case MASKED_FETCH_AND_ADD -> MaskedVectors.request(add);
            default -> MaskedVectors.request(swap);
        };
        return request.result(from.region(), slot).remote(targetAt(slot), 0);
    }

    /** Now and then a region of its own, so that keys come and go under traffic. */
    private RemoteMemory targetAt(int slot) {
        if (random.nextInt(8) > 0) {
            return to.region().remote().slice(slot, SLOT_BYTES);
        }
        MemoryRegion part = to.site().part(slot, SLOT_BYTES, LOCAL_WRITE, REMOTE_WRITE, REMOTE_READ, REMOTE_ATOMIC);
        whenSettled.add(part::close);
        return part.remote();
    }

    private void expectReceive(ReceiveRequest receive, Operation operation, int length, int immediate) {
        long id = nextId++;
        if (shared == null) {
            to.queuePair().postReceive(receive.id(id));
        } else {
            shared.postReceive(receive.id(id));
        }
        receives.add(new Owed(id, operation, length, immediate));
    }

    /** Cuts a length into at most {@code most} adjacent pieces, some of which may be empty. */
    private void cut(int length, int most, BiConsumer<Integer, Integer> piece) {
        int offset = 0;
        for (int left = random.nextInt(1, most + 1); left > 0; left--) {
            int bytes = left == 1 ? length - offset : random.nextInt(length - offset + 1);
            piece.accept(offset, bytes);
            offset += bytes;
        }
    }

    private static void check(Owed owed, Done done) {
        done.assertIs(owed.id(), SUCCESS);
        assertEquals(owed.operation(), done.operation(), done::toString);
        assertEquals(owed.immediate(), done.immediate(), done::toString);
        if (owed.length() >= 0) {
            assertEquals(owed.length(), done.length(), done::toString);
        }
    }
}
