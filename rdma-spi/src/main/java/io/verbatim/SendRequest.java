package io.verbatim;

import io.verbatim.spi.VendorVerb;
import java.lang.foreign.MemorySegment;

/**
 * A reusable request for a send queue ({@code ibv_send_wr}). Not thread-safe.
 *
 * <p>Start with a verb, which clears everything, and then add to it:
 * {@snippet :
 * queuePair.postSend(request.write(local, 0, 64, table, 128).immediate(7).id(1).signaled());
 * }
 * The request may be changed as soon as the post returns. Its buffers belong to the device until it, or a later
 * request, has completed. Offsets and lengths are checked here, and the rest when it is posted.
 */
public final class SendRequest {
    final SendFields fields = new SendFields();

    /** An empty request; choose a verb before posting it. */
    public SendRequest() {
    }

    /** A send with no buffers yet. */
    public SendRequest send() {
        return begin(Operation.SEND);
    }

    public SendRequest send(MemoryRegion source, long offset, long length) {
        return send().buffer(source, offset, length);
    }

    /** A write with no buffers and no remote memory yet. As it is, with an immediate, it carries only that. */
    public SendRequest write() {
        return begin(Operation.WRITE);
    }

    public SendRequest write(MemoryRegion source, long offset, long length, RemoteMemory target, long targetOffset) {
        fields.transfer(Operation.WRITE, source, offset, length, target, targetOffset);
        return this;
    }

    /** A read with no buffers and no remote memory yet. */
    public SendRequest read() {
        return begin(Operation.READ);
    }

    public SendRequest read(MemoryRegion target, long offset, long length, RemoteMemory source, long sourceOffset) {
        fields.transfer(Operation.READ, target, offset, length, source, sourceOffset);
        return this;
    }

    /**
     * Stores {@code swap} if the remote value equals {@code compare}. Like each atomic, it still needs {@link #remote}
     * memory that is aligned to its width, and a {@link #result} buffer for the old value.
     */
    public SendRequest compareAndSwap(long compare, long swap) {
        return atomic(Operation.COMPARE_AND_SWAP, compare, -1, swap, -1);
    }

    public SendRequest fetchAndAdd(long add) {
        return atomic(Operation.FETCH_AND_ADD, 0, 0, add, 0);
    }

    /**
     * If the remote value and {@code compare} agree on the bits of {@code compareMask}, gives the bits of
     * {@code swapMask} their value in {@code swap}. The queue pair must have declared the operation.
     */
    public SendRequest maskedCompareAndSwap(long compare, long compareMask, long swap, long swapMask) {
        return atomic(Operation.MASKED_COMPARE_AND_SWAP, compare, compareMask, swap, swapMask);
    }

    /**
     * Adds to several fields at once. The queue pair must have declared the operation.
     *
     * @param boundaries each set bit is the top bit of a field, out of which no carry passes
     */
    public SendRequest maskedFetchAndAdd(long add, long boundaries) {
        return atomic(Operation.MASKED_FETCH_AND_ADD, 0, 0, add, boundaries);
    }

    /** Revokes the key of a window of this side. */
    public SendRequest localInvalidate(int key) {
        fields.immediateOrKey = key;
        return begin(Operation.LOCAL_INVALIDATE);
    }

    /**
     * Binds an unbound window to part of a region that has {@link Access#WINDOW_BIND}. Once this is posted,
     * {@link MemoryWindow#remote()} has the new key. The queue pair must have declared the operation.
     *
     * @param access remote rights only
     */
    public SendRequest bind(MemoryWindow window, MemoryRegion region, long offset, long length, Access... access) {
        Require.within("the region", offset, length, region.size());
        int rights = 0;
        for (Access right : access) {
            if (right == Access.LOCAL_WRITE || right == Access.WINDOW_BIND) {
                throw Require.invalid("A window grants remote rights only, not " + right + ".");
            }
            rights |= Binding.bit(right);
        }
        Binding binding = fields.binding == null ? new Binding(window, region) : fields.binding;
        binding.window = window;
        binding.region = region;
        binding.offset = offset;
        binding.length = length;
        binding.rights = rights;
        fields.binding = binding;
        return begin(Operation.BIND_WINDOW);
    }

    /** A verb from a vendor's {@link QueuePair#extension}. Whether it takes buffers or remote memory is up to it. */
    public SendRequest vendor(VendorVerb verb) {
        fields.vendorVerb = verb;
        return begin(Operation.VENDOR);
    }

    /** Appends a buffer to gather from, or to scatter into. */
    public SendRequest buffer(MemoryRegion region, long offset, long length) {
        fields.add(region, offset, length);
        return this;
    }

    /** Appends a buffer by plain address and local key, which only the device checks. It cannot be sent inline. */
    public SendRequest buffer(long address, long length, int localKey) {
        fields.add(address, length, localKey, null);
        return this;
    }

    /** Appends any memory, on the heap too, and makes the request {@link #inline()}. */
    public SendRequest inlineData(MemorySegment data, long offset, long length) {
        Require.within("the inline data", offset, length, data.byteSize());
        fields.add(data.address() + offset, length, 0, data);
        return inline();
    }

    /** The 8 bytes that get an atomic's old value; read them with {@link MemoryRegion#atomicResult}. */
    public SendRequest result(MemoryRegion region, long offset) {
        return buffer(region, offset, Long.BYTES);
    }

    /**
     * Makes a masked atomic 4 bytes wide, on the low halves of its operands; read the old value with
     * {@link MemoryRegion#atomicResult32}. Needs {@link Feature#MASKED_ATOMICS_32}.
     */
    public SendRequest result32(MemoryRegion region, long offset) {
        return buffer(region, offset, Integer.BYTES);
    }

    /** Where a write, read or atomic starts. The whole transfer must fit {@code memory}. */
    public SendRequest remote(RemoteMemory memory, long offset) {
        Require.within("the remote memory", offset, 0, memory.size());
        fields.remote(memory.address() + offset, memory.key(), memory.size() - offset);
        return this;
    }

    /** Remote memory by plain address and key, which only the peer checks. */
    public SendRequest remote(long address, int remoteKey) {
        fields.remote(address, remoteKey, Long.MAX_VALUE);
        return this;
    }

    /** Adds a number for the peer's completion to a send or write. A write then consumes a receive. */
    public SendRequest immediate(int value) {
        fields.become(switch (fields.operation) {
            case SEND, SEND_WITH_IMMEDIATE -> Operation.SEND_WITH_IMMEDIATE;
            case WRITE, WRITE_WITH_IMMEDIATE -> Operation.WRITE_WITH_IMMEDIATE;
            default -> throw Require.invalid("Only a plain send or write can carry an immediate, not "
                    + fields.operation + ".");
        });
        fields.immediateOrKey = value;
        return this;
    }

    /** Makes a send revoke the key of one of the peer's windows. */
    public SendRequest invalidate(int remoteKey) {
        if (fields.operation != Operation.SEND && fields.operation != Operation.SEND_WITH_INVALIDATE) {
            throw Require.invalid("Only a plain send can invalidate a key, not " + fields.operation + ".");
        }
        fields.become(Operation.SEND_WITH_INVALIDATE);
        fields.immediateOrKey = remoteKey;
        return this;
    }

    /** Where a datagram goes. Each send on a UD queue pair needs it. */
    public SendRequest to(AddressHandle port, int queuePair, int queueKey) {
        fields.destinationQueuePair = Require.range("The queue pair's number", queuePair, 0,
                QueuePairChange.MAX_24_BITS);
        fields.destination = port;
        fields.destinationQueueKey = queueKey;
        return flag(SendFields.HAS_DESTINATION);
    }

    /** Any number; the completion gives it back. 0 unless set. */
    public SendRequest id(long id) {
        requireVerb();
        fields.id = id;
        return this;
    }

    /** Asks for a completion on success too. Slots are freed only by completions, so signal now and then. */
    public SendRequest signaled() {
        return flag(SendFields.SIGNALED);
    }

    /** Wakes a peer that armed its queue with {@link CompletionQueue#armSolicited()}. */
    public SendRequest solicited() {
        return flag(SendFields.SOLICITED);
    }

    /** Holds the request back until the reads and atomics before it have completed. */
    public SendRequest fenced() {
        return flag(SendFields.FENCED);
    }

    /** Copies the data during the post, so that the buffers are free at once. See {@link QueuePairSpec#withInline}. */
    public SendRequest inline() {
        return flag(SendFields.INLINE);
    }

    @Override
    public String toString() {
        return fields.describe();
    }

    private SendRequest begin(Operation operation) {
        fields.begin(operation);
        return this;
    }

    private SendRequest flag(int flag) {
        requireVerb();
        fields.flags |= flag;
        return this;
    }

    private void requireVerb() {
        if (fields.has(SendFields.NO_VERB)) {
            throw Require.invalid("Choose a verb first, such as send or write: it clears what was set before it.");
        }
    }

    private SendRequest atomic(Operation operation, long compare, long compareMask, long operand, long operandMask) {
        fields.compare = compare;
        fields.compareMask = compareMask;
        fields.operand = operand;
        fields.operandMask = operandMask;
        return begin(operation);
    }
}
