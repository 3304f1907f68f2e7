package io.verbatim.benchmarks;

import io.verbatim.Completion;
import io.verbatim.CompletionHandler;
import io.verbatim.CompletionQueue;
import io.verbatim.CompletionQueueSpec;
import io.verbatim.Device;
import io.verbatim.MemoryRegion;
import io.verbatim.Operation;
import io.verbatim.ProtectionDomain;
import io.verbatim.QueuePair;
import io.verbatim.QueuePairSpec;
import io.verbatim.RemoteMemory;
import io.verbatim.SendRequest;
import io.verbatim.oracle.kernel.Adapter;
import io.verbatim.oracle.kernel.DeviceType;
import io.verbatim.oracle.kernel.Report;
import io.verbatim.oracle.kernel.StandIn;
import io.verbatim.oracle.kernel.StandInKernel;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The work of the oracle's {@code bench.c}, through the public API: post signalled 8-byte writes, and poll their
 * completions. Unlike there, each request is filled anew, with an id and addresses that vary.
 */
final class WriteLoop implements CompletionHandler, AutoCloseable {
    /** The requests between two readings of the clock. */
    static final int BATCH = 256;
    private static final int SEND_DEPTH = 64;
    private static final int PAYLOAD_BYTES = 8;
    private static final int REGION_BYTES = 4096;
    private static final RemoteMemory TARGET = RemoteMemory.of(0x2000_0000, REGION_BYTES, 0x2200);

    private final Adapter adapter;
    private final Report written = new Report(Operation.WRITE);
    private final Device device;
    private final MemoryRegion source;
    private final CompletionQueue completions;
    private final QueuePair queuePair;
    private final SendRequest[] chain;
    private long posted;
    private long completed;

    WriteLoop(DeviceType type, boolean singleThreaded, int chainLength) {
        this(type, singleThreaded, chainLength, 0, Map.of());
    }

    /**
     * @param inlineBytes room that the queue pair asks for; the writes do not use it
     * @param options of the provider, by their short names
     */
    WriteLoop(DeviceType type, boolean singleThreaded, int chainLength, int inlineBytes, Map<String, String> options) {
        if (chainLength < 1 || chainLength > SEND_DEPTH || BATCH % chainLength != 0) {
            throw new IllegalArgumentException(
                    "A chain is a power of two up to " + SEND_DEPTH + ", not " + chainLength);
        }
        StandIn standIn = type.with(List.of());
        StandInKernel kernel = StandInKernel.plain(standIn);
        adapter = kernel.adapter();
        device = new StandInProvider(standIn, kernel).open(options);
        ProtectionDomain domain = device.allocateDomain();
        source = domain.allocate(REGION_BYTES);
        CompletionQueueSpec capacity = CompletionQueueSpec.ofCapacity(BATCH);
        completions = device.createCompletionQueue(singleThreaded ? capacity.withoutLocks() : capacity);
        QueuePairSpec shape = QueuePairSpec.reliable(completions).withDepths(SEND_DEPTH, 1).withBuffers(1, 1)
                .withInline(inlineBytes);
        queuePair = domain.createQueuePair(singleThreaded ? shape.withoutLocks() : shape);
        queuePair.connectTo(queuePair.address());
        chain = Stream.generate(SendRequest::new).limit(chainLength).toArray(SendRequest[]::new);
    }

    /** Plays the adapter for the next batch, before its requests exist. */
    void writeCompletions() {
        for (int i = 0; i < BATCH; i++) {
            adapter.completeAhead(adapter.newestQp(), written);
        }
    }

    void postAndPoll() {
        if (chain.length == 1) {
            singly();
        } else {
            chained();
        }
        if (completed != posted) {
            throw new IllegalStateException("The driver completed " + completed + " of " + posted + " requests");
        }
    }

    long completed() {
        return completed;
    }

    private void singly() {
        for (int i = 0; i < BATCH; i++) {
            queuePair.postSend(fill(chain[0]));
            completions.poll(this, 1);
        }
    }

    private void chained() {
        for (int i = 0; i < BATCH; i += chain.length) {
            for (SendRequest request : chain) {
                fill(request);
            }
            queuePair.postSend(chain, chain.length);
            completions.poll(this, chain.length);
        }
    }

    private SendRequest fill(SendRequest request) {
        long id = posted++;
        long offset = (id * PAYLOAD_BYTES) & (REGION_BYTES - 1);
        return request.write(source, offset, PAYLOAD_BYTES, TARGET, offset).id(id).signaled();
    }

    @Override
    public void onCompletion(Completion completion) {
        if (!completion.isSuccess() || completion.id() != completed++) {
            throw new IllegalStateException("Unexpected " + completion);
        }
    }

    @Override
    public void close() {
        device.close();
    }
}
